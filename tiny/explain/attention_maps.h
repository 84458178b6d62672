// Which steps each step attends to.
#pragma once

#include "../../kernels/ops/attention.h"
#include "run.h"

namespace tiny::detail {

// Null unless the stage is an attention layer that ran on codes.
const AttentionShape* attention_shape_of(const Stage& stage);

// The weights of such a stage, from the tuned kernel: 1 x heads x steps x steps codes, with a row
// for each query.
Tensor attention_maps(const Stage& stage);

}  // namespace tiny::detail
