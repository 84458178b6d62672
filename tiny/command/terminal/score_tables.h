// The tables that eval prints under its score.
#pragma once

#include "../../explain/scores.h"

namespace tiny::command {

// counts[label][prediction]
using Confusion = std::vector<std::vector<int>>;
Confusion confusion_of(const detail::Scores& scores, const Dataset& data);

void print_classes(const detail::Scores& scores, const Confusion& counts, const ModelInfo& info);
void print_overlaps(const Evaluation& score, const ModelInfo& info);
void print_targets(const detail::Scores& scores, const ModelInfo& info);
void print_mistakes(const detail::Scores& scores, const Data& data, const ModelInfo& info);

}  // namespace tiny::command
