#pragma once

#include "../training/start.h"
#include "learner.h"

namespace tiny::detail {

// The optimizer that integer learning is: at this rate, or else at the one that suits the model.
Optimizer plain_descent(const FrozenModel& model, int batch, std::optional<double> rate);

}  // namespace tiny::detail
