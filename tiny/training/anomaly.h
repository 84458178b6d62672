// Measures how unusual a sample is, with a model that reconstructs its input.
#pragma once

#include "../model/model.h"

namespace tiny {

// Returns a score for each sample: the mean squared error between the model's input and its output,
// after both are scaled as in training. A sample is an anomaly if its score is higher than
// Recipe::anomaly_threshold.
std::vector<float> anomaly_scores(const ModelInfo& info, const Tensor& input, const Tensor& output);

}  // namespace tiny
