// What a model takes over from its data before a run: names, the recipe, the preparation of
// pictures and the scaling.
#pragma once

#include "learn_scaling.h"
#include "train.h"

namespace tiny::detail {

// Whether the network still has the weights that were drawn for it. Weights that have learned, or
// that a program has set, need their inputs as they had them then.
bool is_fresh(const Network& network);

bool gets_scaling(const Network& network, ScalingRule rule);

// Whether the samples are pixels or measurements. If they came from no file, their values tell.
InputKind input_kind_of(const Data& data);

void adopt_data(Network& network, const Data& data, const TrainOptions& options);
// All of that except a new scaling.
void adopt_recipe(ModelInfo& info, Shape input, const Data& data, uint64_t seed);

}  // namespace tiny::detail
