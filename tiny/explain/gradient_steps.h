// The input gradient of a layer that has no sums of products, such as a pool or a batch norm.
#pragma once

#include "working.h"

namespace tiny::detail {

// Sets the working's shares, adds the steps from their sum to the result, and sets `agrees`. It
// does nothing for a layer whose gradient has only a rule in words.
void add_gradient_steps(const Run& run, const Stage& stage, Working& working);

}  // namespace tiny::detail
