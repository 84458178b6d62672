// Measures how unusual a sample is, with a model that reconstructs its input.
#pragma once

#include "../graph/frozen.h"
#include "../graph/network.h"
#include "dataset.h"

namespace tiny {

// Returns a score for each sample: the mean squared error between the model's input and its output,
// after both are scaled as in training. A sample is an anomaly if its score is higher than
// Recipe::anomaly_threshold.
std::vector<float> anomaly_scores(const ModelInfo& info, const Tensor& input, const Tensor& output);

namespace detail {

// Returns a threshold that the scores of nearly all `normal` samples stay under.
float anomaly_threshold(Network& network, const Dataset& normal);
float anomaly_threshold(const FrozenModel& model, const Dataset& normal);

// If the task is `reconstruct`, stores such a threshold in the recipe. Called after each epoch.
void learn_anomaly_threshold(Network& network, const Dataset& train);

}  // namespace detail
}  // namespace tiny
