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

// Whether all pixels are under 64. Such values are probably counts, and are scaled as measurements.
bool are_dim(const Dataset& data);

// The number of maps that the input needs: one for each channel, or one for each value.
int count_input_parts(const ModelInfo& info, const Wiring& wiring);

// A map for each part of the samples' inputs. Without `may_bend`, all are straight lines.
Scaling measure_input_scaling(const Dataset& data, const ModelInfo& info, int parts, bool may_bend);

// Adds an input scaling to a network that was trained without one, such as another tool's model
// (rescale.cpp). Each column gets a straight map, and the first layer's weights are changed to undo
// the maps. So the result computes the same outputs, but it needs new ranges. Returns std::nullopt
// if the network already has a scaling, or if its first layer cannot undo one.
std::optional<Network> with_input_scaling(const Network& network, const Dataset& data);

}  // namespace tiny::detail
