// The optimizers' loops over single values: threaded, vectorized, and clearing the gradient.
#pragma once

#include <cstdint>
#include <span>

namespace tiny::detail {

struct Update {
  enum class Rule { momentum, nesterov, adam, rmsprop, adagrad };

  Rule rule;
  float rate;
  float beta1 = 0;
  float beta2 = 0;
  float epsilon = 0;
  float l2 = 0;                            // added to the gradient as l2 * value
  float shrink = 1;                        // value *= shrink first (AdamW)
  float correction1 = 1, correction2 = 1;  // Adam: 1 - beta^t
};

// momentum and nesterov use `first` (beta1), rmsprop (beta2) and adagrad use `second`, and adam
// uses both. The unused one may be null.
struct UpdateTarget {
  float* value;
  float* gradient;
  float* first;
  float* second;
  int64_t size;
};

void update(const Update& update, std::span<const UpdateTarget> targets);

}  // namespace tiny::detail
