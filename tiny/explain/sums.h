// The recorded codes of a layer that multiplies, and the kernels that can be run on them.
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

// Places are those of the layer's output. A fully connected layer may cut a sample into rows, and
// its kernel then sees those rows as a batch.
class ReferenceSums {
 public:
  ReferenceSums(const IntegerProduct& product, const QuantizedTensor& input, Shape output);
  void set_gradient(const GradientCodes& codes);
  void set_gradient(QuantizedTensor codes) { gradient_ = std::move(codes); }
  // From the tuned kernel, with a scale for each filter.
  Tensor weight_gradient(std::span<const float> scales) const;

  // One output's sum of products from the reference kernel, without the bias.
  int64_t sum(Index at) const;
  // The filter that makes the output at this place.
  int filter_of(Index at) const { return in_kernel(at).c; }

  const IntegerProduct& product() const { return *product_; }
  const QuantizedTensor& gradient() const { return gradient_; }  // times the weight scales
  Tensor real_gradient() const;                                  // without the weight scales
  int rows() const { return rows_; }

 private:
  Index in_kernel(Index at) const;
  Images<uint8_t> input() const;

  const IntegerProduct* product_;
  Shape output_shape_;
  int rows_;
  std::vector<uint8_t> interleaved_input_;
  QuantizedTensor gradient_;
};

}  // namespace tiny::detail
