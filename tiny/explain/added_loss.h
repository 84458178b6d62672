// Estimates how much each layer's rounding adds to a text model's loss, channel by channel.
//
// A signal-to-noise ratio cannot say that, because the loss depends far more on some values than on
// others. Let e be the error of one value, and g the gradient of the summed loss for that value.
// The errors have random signs, so the terms g * e cancel. What remains is e^2 / 2 times the loss's
// second derivative. For a cross-entropy, that derivative is on average close to g^2 (the Fisher
// information). So the error adds about (g * e)^2 / 2, and one backward pass serves all layers.
#pragma once

#include "../training/dataset.h"
#include "compare.h"

namespace tiny::detail {

class AddedLoss {
 public:
  explicit AddedLoss(const Network& in_float);

  // Finds the gradients for a batch. Then call add_errors for each layer.
  void start(const Batch& batch);
  // The errors are `rounded` minus `exact`. Both are outputs of layer `index`.
  void add_errors(int index, const Tensor& exact, const Tensor& rounded);
  // Fills in the members that only a text model has.
  void describe(int index, LayerComparison& layer) const;

 private:
  struct Channel {
    double loss = 0;    // summed over the tokens
    float largest = 0;  // of its absolute values
  };

  Network network_;
  std::vector<std::vector<Channel>> layers_;
  int64_t tokens_ = 0, batch_tokens_ = 0;
  Tensor gradient_;
};

}  // namespace tiny::detail
