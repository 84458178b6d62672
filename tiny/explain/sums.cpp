#include "sums.h"

#include "../../kernels/linear/product_gradients.h"
#include "../../kernels/reference/convolution.h"
#include "../../kernels/runtime/layout.h"

namespace tiny::detail {

ReferenceSums::ReferenceSums(const IntegerProduct& product, const QuantizedTensor& input,
                             Shape output)
    : product_(&product),
      output_shape_(output),
      rows_(input.dims.sample().size() / product.convolution().layer_input().size()),
      interleaved_input_(input.bytes.size()) {
  to_interleaved(input.bytes.data(), batch_of(rows_, product.convolution().layer_input()),
                 interleaved_input_.data());
}

Images<uint8_t> ReferenceSums::input() const {
  return {interleaved_input_.data(), product_->convolution().layer_input(),
          product_->input().zero_point};
}

Index ReferenceSums::in_kernel(Index at) const {
  return place_of(planar_offset(output_shape_, at), product_->convolution().layer_output());
}

void ReferenceSums::set_gradient(const GradientCodes& codes) {
  gradient_ = {batch_of(1, output_shape_),
               CodeType::uint8,
               std::vector<uint8_t>(codes.size()),
               {codes.grid()}};
  to_planar(codes.images().data, batch_of(rows_, codes.images().shape), gradient_.bytes.data());
}

Tensor ReferenceSums::weight_gradient(std::span<const float> scales) const {
  const Convolution& conv = product_->convolution();
  std::vector<uint8_t> interleaved(gradient_.bytes.size());
  to_interleaved(gradient_.bytes.data(), batch_of(rows_, conv.layer_output()), interleaved.data());
  Tensor result(conv.weight_dims());
  Scratch scratch;
  ProductGradients<uint8_t>(conv).of_weights(
      rows_, input(), {interleaved.data(), conv.layer_output(), gradient_.grid().zero_point},
      scales, result.data(), scratch);
  return result;
}

// The forward pass of a deconvolution is the input gradient of a convolution.
int64_t ReferenceSums::sum(Index at) const {
  const Convolution& conv = product_->convolution();
  const QuantizedTensor& weights = product_->weights.codes;
  return conv.transposed ? reference::input_gradient_sum(conv, input(), weights, in_kernel(at))
                         : reference::output_sum(conv, input(), weights, in_kernel(at));
}

Tensor ReferenceSums::real_gradient() const {
  Tensor values = dequantize(gradient_);
  for (int64_t i = 0; i < values.size(); ++i) {
    values[i] /= product_->weights.codes.grid(filter_of(place_of(i, output_shape_))).scale;
  }
  return values;
}

}  // namespace tiny::detail
