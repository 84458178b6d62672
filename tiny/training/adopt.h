// What a network takes over from its data before a run: names, the recipe, and the scaling.
#pragma once

#include "learn_scaling.h"
#include "train.h"

namespace tiny::detail {

void adopt_data(Network& network, const Data& data, ScalingRule rule);
void adopt_recipe(ModelInfo& info, Shape input, const Data& data);  // all of that but a new scaling

}  // namespace tiny::detail
