// A multiplying layer's two backward products, on floats or on codes. Both give real values.
#pragma once

#include <span>

#include "convolution.h"

namespace tiny::detail {

template <class Value>
class ProductGradients {
 public:
  explicit ProductGradients(const Convolution& conv) : conv_(conv) {}

  // result = scale * (gradient x weights)
  void of_input(int batch, Images<Value> gradient, const Weights<Value>& weights, float scale,
                float* result, Scratch& scratch);

  // result += scales[output channel] * (input x gradient). No scales means 1.
  void of_weights(int batch, Images<Value> input, Images<Value> gradient,
                  std::span<const float> scales, float* result, Scratch& scratch);

  // Of whichever has run, the input gradient first.
  std::string kernel_names() const;

 private:
  void replan_unless_current(bool symmetric);

  Convolution conv_;
  std::unique_ptr<WeightedSums<Value>> input_sums_;
  std::unique_ptr<WeightGradient<Value>> weight_sums_;
  const Isa* isa_ = nullptr;  // what they were planned for
  bool symmetric_ = false;
};

}  // namespace tiny::detail
