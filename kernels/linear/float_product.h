// A linear layer's forward pass on floats.
#pragma once

#include <span>

#include "../runtime/per_channel.h"
#include "../tiled/kernel.h"

namespace tiny::detail {

class FloatProduct {
 public:
  explicit FloatProduct(const Convolution& conv) : conv_(conv) {}

  // Copies the weights into the order in which the kernel reads them. With `may_be_same`, it first
  // compares them with the last ones, which is faster than packing. `bias` may be empty.
  void set_weights(const Tensor& weights, std::span<const float> bias, bool may_be_same);
  // Each output is clipped to `bounds`.
  void run(int batch, const float* input, Range bounds, float* output, Scratch& scratch) const;
  std::string kernel_name() const { return sums_.plan->name(); }

 private:
  bool has_packed(const Tensor& weights) const;

  Convolution conv_;
  Planned<std::unique_ptr<WeightedSums<float>>> sums_;
  PerChannel<float> bias_;
  Tensor packed_;          // a copy of the weights that the kernel has,
  bool has_copy_ = false;  // unless they are expected to change
};

}  // namespace tiny::detail
