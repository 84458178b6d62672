// What a network takes over from its data before a run: names, the recipe, and the scaling.
#pragma once

#include <optional>

#include "../graph/wiring.h"
#include "train.h"

namespace tiny::detail {

void adopt_data(Network& network, const Data& data, ScalingRule rule);
void adopt_recipe(ModelInfo& info, Shape input, const Data& data);  // all of that but a new scaling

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
