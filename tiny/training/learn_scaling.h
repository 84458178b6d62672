// How a network's scaling is learned from the training split.
#pragma once

#include <optional>

#include "../graph/network.h"
#include "../graph/wiring.h"
#include "dataset.h"

namespace tiny::detail {

// Gives the inputs and the real-valued outputs a scaling, where they have none yet. The network
// must have the data's recipe already.
void learn_scaling(Network& network, const Dataset& data, bool scales_pixels);

// Pixels that stay under a quarter of white are rather counts, and are scaled as measurements are.
bool are_dim(const Dataset& data);

// Into how many parts with units of their own an input falls: its channels, or its single values.
int count_input_parts(const ModelInfo& info, const Wiring& wiring);

// The mean and the deviation of each part of the samples' inputs.
Scaling measure_input_scaling(const Dataset& data, const ModelInfo& info, int parts);

// A network that computes the same, but standardizes its input first, so that each column has a
// grid of its own. Its first layer takes the difference up, and it needs new ranges. Nothing if it
// has a scaling already, or if that layer cannot.
std::optional<Network> with_input_scaling(const Network& network, const Dataset& data);

}  // namespace tiny::detail
