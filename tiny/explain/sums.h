// Runs the reference kernels on a multiplying layer's recorded codes, one value at a time.
#pragma once

#include "../../kernels/linear/gradient_codes.h"
#include "../../kernels/linear/integer_product.h"
#include "../../kernels/ops/quantize.h"
#include "trace.h"

namespace tiny::detail {

// The place of a value from its number in N, C, H, W order.
inline Index place_of(int64_t offset, Shape shape) {
  const auto within = static_cast<int>(offset % shape.size());
  return {static_cast<int>(offset / shape.size()), within / shape.pixels(),
          within % shape.pixels() / shape.width, within % shape.width};
}

// Places are the layer's. They are the kernel's too, except in a fully connected layer that cuts a
// sample into rows: to its kernel those are a batch.
class ReferenceSums {
 public:
  using Observer = FunctionRef<void(const Factor<uint8_t>&, const Factor<uint8_t>&, int64_t)>;

  ReferenceSums(const IntegerProduct& product, const QuantizedTensor& input, Shape output);
  void set_gradient(const GradientCodes& codes);
  void set_gradient(QuantizedTensor codes);
  // From the tuned kernel, with a scale for each filter.
  Tensor weight_gradient(std::span<const float> scales) const;

  // The sum of the products, without the bias.
  int64_t sum(Pass pass, Index at) const;
  int64_t sum(Pass pass, Index at, Observer observe) const;

  // The filter that makes the output at this place.
  int filter_of(Index at) const;
  // Converts a place that the observer was shown.
  Index input_place(Index in_kernel) const;
  Index output_place(Index in_kernel) const;

  const IntegerProduct& product() const { return *product_; }
  const QuantizedTensor& gradient() const { return gradient_; }  // weight scales multiplied in
  Tensor real_gradient() const;                                  // and divided out again
  int rows() const { return rows_; }

 private:
  template <class Observe>
  int64_t run(Pass pass, Index at, const Observe& observe) const;

  const IntegerProduct* product_;
  Shape input_shape_, output_shape_;
  int rows_;
  std::vector<uint8_t> interleaved_input_, interleaved_gradient_;
  QuantizedTensor gradient_;
};

}  // namespace tiny::detail
