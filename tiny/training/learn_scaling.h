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

// A map for each part of the samples' inputs. Without `may_bend`, all are straight lines.
Scaling measure_input_scaling(const Dataset& data, const ModelInfo& info, int parts, bool may_bend);

// rescale.cpp: for a network that has learned from unscaled inputs, such as another tool's. The
// result computes the same, but has a map for each column, and needs new ranges. The maps are
// straight, so that the first layer's weights can undo them. There is no result if the network has
// a scaling already, or if its first layer cannot do that.
std::optional<Network> with_input_scaling(const Network& network, const Dataset& data);

}  // namespace tiny::detail
