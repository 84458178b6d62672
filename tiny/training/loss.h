// How wrong a network's output is, and which way to move it.
#pragma once

#include <span>

#include "../../kernels/base/tensor.h"

namespace tiny {

struct Loss {
  double value = 0;  // a mean, so that it does not grow with the batch
  Tensor gradient;   // of the value, for each output: what Network::backward takes
};

// For classes: the mean over the samples of -log(softmax(logits)[label]).
Loss cross_entropy(const Tensor& logits, std::span<const int> labels);

// For real-valued targets: means over all values. Each sample needs as many targets as outputs.
Loss mean_squared_error(const Tensor& output, const Tensor& targets);
Loss mean_absolute_error(const Tensor& output, const Tensor& targets);
// The output is probabilities, as a sigmoid gives them.
Loss binary_cross_entropy(const Tensor& output, const Tensor& targets);

// The same, reusing the memory of `loss`.
void cross_entropy(const Tensor& logits, std::span<const int> labels, Loss& loss);
void mean_squared_error(const Tensor& output, const Tensor& targets, Loss& loss);
void mean_absolute_error(const Tensor& output, const Tensor& targets, Loss& loss);
void binary_cross_entropy(const Tensor& output, const Tensor& targets, Loss& loss);

// Logits as probabilities. As in the softmax layer, they add up to 1 over the channels.
Tensor softmax(const Tensor& logits);

namespace detail {
// Cross-entropy for a network that ends in a softmax layer of its own. The targets are 0 or 1.
void cross_entropy_after_softmax(const Tensor& output, const Tensor& targets, Loss& loss);
}  // namespace detail

}  // namespace tiny
