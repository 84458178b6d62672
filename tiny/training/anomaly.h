// How unusual a sample is to a model that reconstructs its input.
#pragma once

#include "../graph/frozen.h"
#include "../graph/network.h"
#include "dataset.h"

namespace tiny {

// For each sample, the mean squared error between the model's input and its output, in the scaled
// units of its training loss. A sample is an anomaly if that is over Recipe::anomaly_threshold.
std::vector<float> anomaly_scores(const ModelInfo& info, const Tensor& input, const Tensor& output);

namespace detail {

// A score that few samples like these reach.
float anomaly_threshold(Network& network, const Dataset& normal);
float anomaly_threshold(const FrozenModel& model, const Dataset& normal);

// For the end of an epoch. It stores the threshold in the recipe, if the task is to reconstruct.
void learn_anomaly_threshold(Network& network, const Dataset& train);

}  // namespace detail
}  // namespace tiny
