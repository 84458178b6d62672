// What a model takes over from its data before a run: the names of classes and columns, the recipe,
// the preparation of pictures, and the scaling.
#pragma once

#include "learn_scaling.h"
#include "train.h"

namespace tiny::detail {

// Whether the network still has its first, random weights. If it was trained, or a program has set
// its weights, then the scaling of its inputs must not change.
bool is_fresh(const Network& network);

bool gets_scaling(const Network& network, ScalingRule rule);

// Whether the samples are pixels or measurements. If they were not loaded from a file, this is
// judged from their values.
InputKind input_kind_of(const Data& data);

void adopt_recipe(ModelInfo& info, Shape input, const Data& data, uint64_t seed);
// Call it after adopt_recipe, and only if the network gets a scaling.
void adopt_scaling(Network& network, const Dataset& train, ScalingRule rule);

}  // namespace tiny::detail
