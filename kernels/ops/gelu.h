// GELU, the usual activation of transformers: x times the probability that a standard normal random
// number is less than x. It is a smooth ReLU, with a small dip below 0.
#pragma once

#include <cstdint>

namespace tiny::detail {

// Vectorized loops, which run on the calling thread and give the same bits on every processor.
struct GeluLoops {
  bool uses_tanh;  // GPT-2 and BERT were trained with an approximation of the probability

  void values(const float* x, int64_t count, float* y) const;
  // result = given * the slope at x
  void gradients(const float* x, const float* given, int64_t count, float* result) const;
};

}  // namespace tiny::detail
