// Measures how unusual a sample is, with a model that reconstructs its input.
#pragma once

#include "../model/model.h"

namespace tiny {

// Returns a score for each sample: the mean squared error between the model's input and its output,
// after both are scaled as in training. A sample is an anomaly if its score is higher than
// Recipe::anomaly_threshold.
std::vector<float> anomaly_scores(const ModelInfo& info, const Tensor& input, const Tensor& output);

namespace detail {
// The area under the ROC curve: the probability that a sample with the label 1 has a higher score
// than a sample with the label 0. Returns nothing unless both labels occur, and no others.
std::optional<double> area_under_curve(std::span<const float> scores, std::span<const int> labels);
}  // namespace detail

}  // namespace tiny
