// Says which of several frozen forms of one network is best on some training samples.
#pragma once

#include "scoring.h"

namespace tiny::detail {

// Whether the samples have the labels or targets that the model's score needs.
bool can_be_scored(ModelView model, const Dataset& samples);

// The error of a model's score, where lower is better: the share of wrong classes, 1 minus the
// mean IoU of masks, the loss on a text, or the mean squared error.
double error_of_score(const FrozenModel& model, const Dataset& samples);

// The errors of two models. If the samples cannot be scored, the answers of `original` take the
// place of their labels or targets.
std::pair<double, double> errors_of_both(const FrozenModel& first, const FrozenModel& second,
                                         Network& original, const Dataset& samples);

}  // namespace tiny::detail
