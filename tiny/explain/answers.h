// What a classifier's outputs say.
#pragma once

#include "../../layers/describe/kind.h"
#include "../model/model.h"

namespace tiny::detail {

std::string class_name(const ModelInfo& info, int index);

// The name of a target's column, or its number if it has no name.
std::string target_name(const ModelInfo& info, int index);

struct Answers {
  std::vector<int> classes;  // one for each sample
  Tensor logits, probabilities;
};

// The outputs are logits, unless the last layer has already made them probabilities. A single
// sigmoid output p stands for two classes, with the probabilities 1 - p and p.
Answers answers_of(const Tensor& output, Gives gives);

}  // namespace tiny::detail
