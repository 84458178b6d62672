// A loss says how wrong a network's output is. Its gradient says how to improve the output.
#pragma once

#include <span>

#include "../../kernels/base/tensor.h"

namespace tiny {

struct Loss {
  double value = 0;  // a mean, so that it does not grow with the batch
  Tensor gradient;   // of the loss, for each output value; pass it to Network::backward
};

// For classes: the mean over the samples of -log(softmax(logits)[label]).
Loss cross_entropy(const Tensor& logits, std::span<const int> labels);

// For text: the mean of that loss over all steps. The logits are N x tokens x 1 x steps. The
// targets are N x 1 x 1 x steps, and hold the number of the next token. A target of -1 is not
// counted.
Loss token_cross_entropy(const Tensor& logits, const Tensor& targets);

// For real-valued targets. These losses are means over all values of the batch. Each sample needs
// as many targets as outputs.
Loss mean_squared_error(const Tensor& output, const Tensor& targets);
Loss mean_absolute_error(const Tensor& output, const Tensor& targets);
// For outputs that are probabilities, such as those of a sigmoid.
Loss binary_cross_entropy(const Tensor& output, const Tensor& targets);

// The same functions, but they write into `loss` and reuse its memory.
void cross_entropy(const Tensor& logits, std::span<const int> labels, Loss& loss);
void token_cross_entropy(const Tensor& logits, const Tensor& targets, Loss& loss);
void mean_squared_error(const Tensor& output, const Tensor& targets, Loss& loss);
void mean_absolute_error(const Tensor& output, const Tensor& targets, Loss& loss);
void binary_cross_entropy(const Tensor& output, const Tensor& targets, Loss& loss);

// Turns logits into probabilities that add up to 1 over the channels, as the Softmax layer does.
Tensor softmax(const Tensor& logits);

namespace detail {
// Cross-entropy for a network that ends in a softmax layer of its own. The targets are 0 or 1.
void cross_entropy_after_softmax(const Tensor& output, const Tensor& targets, Loss& loss);
}  // namespace detail

}  // namespace tiny
