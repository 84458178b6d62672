#include "sums.h"

#include "../../kernels/linear/product_gradients.h"
#include "../../kernels/reference/convolution.h"
#include "../../kernels/runtime/layout.h"

namespace tiny::detail {
namespace {

// The same value's place in another shape. Padding has no such place, and needs none: only a fully
// connected layer changes the shape.
Index moved(Index at, Shape from, Shape to) {
  return from == to ? at : place_of(planar_offset(from, at), to);
}

}  // namespace

ReferenceSums::ReferenceSums(const IntegerProduct& product, const QuantizedTensor& input,
                             Shape output)
    : product_(&product),
      input_shape_(input.dims.sample()),
      output_shape_(output),
      rows_(input_shape_.size() / product.convolution().layer_input().size()),
      interleaved_input_(input.bytes.size()) {
  to_interleaved(input.bytes.data(), batch_of(rows_, product.convolution().layer_input()),
                 interleaved_input_.data());
}

void ReferenceSums::set_gradient(const GradientCodes& codes) {
  const Images<uint8_t> images = codes.images();
  interleaved_gradient_.assign(images.data, images.data + codes.size());
  gradient_ = {batch_of(1, output_shape_), CodeType::uint8, interleaved_gradient_, {codes.grid()}};
  to_planar(images.data, batch_of(rows_, images.shape), gradient_.bytes.data());
}

void ReferenceSums::set_gradient(QuantizedTensor codes) {
  gradient_ = std::move(codes);
  interleaved_gradient_.resize(gradient_.bytes.size());
  to_interleaved(gradient_.bytes.data(), batch_of(rows_, product_->convolution().layer_output()),
                 interleaved_gradient_.data());
}

Tensor ReferenceSums::weight_gradient(std::span<const float> scales) const {
  const Convolution& conv = product_->convolution();
  Tensor result(conv.weight_dims());
  Scratch scratch;
  ProductGradients<uint8_t>(conv).of_weights(
      rows_, {interleaved_input_.data(), conv.layer_input(), product_->input().zero_point},
      {interleaved_gradient_.data(), conv.layer_output(), gradient_.grid().zero_point}, scales,
      result.data(), scratch);
  return result;
}

// A deconvolution is a convolution run backwards, so its input and its gradient change places.
template <class Observe>
int64_t ReferenceSums::run(Pass pass, Index at, const Observe& observe) const {
  const Convolution& conv = product_->convolution();
  const QuantizedTensor& weights = product_->weights.codes;
  const Images<uint8_t> input{interleaved_input_.data(), conv.layer_input(),
                              product_->input().zero_point};
  if (pass == Pass::forward) {
    at = moved(at, output_shape_, conv.layer_output());
    return conv.transposed ? reference::input_gradient_sum(conv, input, weights, at, observe)
                           : reference::output_sum(conv, input, weights, at, observe);
  }
  const Images<uint8_t> gradient{interleaved_gradient_.data(), conv.layer_output(),
                                 gradient_.grid().zero_point};
  if (pass == Pass::input_gradient) {
    at = moved(at, input_shape_, conv.layer_input());
    return conv.transposed ? reference::output_sum(conv, gradient, weights, at, observe)
                           : reference::input_gradient_sum(conv, gradient, weights, at, observe);
  }
  return conv.transposed
             ? reference::weight_gradient_sum(conv, rows_, gradient, input, at, observe)
             : reference::weight_gradient_sum(conv, rows_, input, gradient, at, observe);
}

int64_t ReferenceSums::sum(Pass pass, Index at) const {
  return run(pass, at, reference::Unobserved());
}

int64_t ReferenceSums::sum(Pass pass, Index at, Observer observe) const {
  return run(pass, at, observe);
}

int ReferenceSums::filter_of(Index at) const {
  return moved(at, output_shape_, product_->convolution().layer_output()).c;
}

Index ReferenceSums::input_place(Index in_kernel) const {
  return moved(in_kernel, product_->convolution().layer_input(), input_shape_);
}

Index ReferenceSums::output_place(Index in_kernel) const {
  return moved(in_kernel, product_->convolution().layer_output(), output_shape_);
}

Tensor ReferenceSums::real_gradient() const {
  Tensor values = dequantize(gradient_);
  for (int64_t i = 0; i < values.size(); ++i) {
    values[i] /= product_->weights.codes.grid(filter_of(place_of(i, output_shape_))).scale;
  }
  return values;
}

}  // namespace tiny::detail
