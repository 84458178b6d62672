// What to tell the user about a run that has ended.
#pragma once

#include "../training/train.h"

namespace tiny::detail {

// Warnings, each with its remedy: a rare class, an input that gets too few codes, or a model that
// does no better than guessing.
std::vector<std::string> advise_on_run(Network& network, const Data& data,
                                       const TrainOptions& options, bool had_enough_epochs);

}  // namespace tiny::detail
