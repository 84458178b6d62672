// The loss of a text model, in the form that scoring needs. loss.h has the form for training.
#pragma once

#include "../../kernels/base/tensor.h"

namespace tiny::detail {

// Sums over the steps that have a target.
struct TokenSums {
  int64_t tokens = 0;
  int64_t right = 0;  // the steps at which the target has the largest logit
  double loss = 0;    // in nats
};

// Whether a step or a pixel may have this target: a class from 0 to `classes` - 1, or -1 for none.
inline bool is_class_or_none(float target, int classes) {
  return target >= -1 && target < static_cast<float>(classes) &&
         target == static_cast<float>(static_cast<int>(target));
}

// Adds a batch to the sums. If `gradient` is not null, it gets the gradient of the batch's mean
// loss. With `weights`, each step's loss is multiplied by the weight of its target.
void add_token_losses(const Tensor& logits, const Tensor& targets, TokenSums& sums,
                      Tensor* gradient = nullptr, std::span<const float> weights = {});

}  // namespace tiny::detail
