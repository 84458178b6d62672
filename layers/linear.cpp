// The forward and backward passes of the linear layers. The int8 passes compute the same as
// kernels/reference/layer.h, with tuned kernels. "Part 1" and so on are the parts of that file.
#include "linear.h"

#include "core/round_gradient.h"

namespace tiny::detail {
namespace {

std::span<const float> all_of(const Tensor& tensor) { return {tensor.begin(), tensor.end()}; }

}  // namespace

// output = input x weights + bias
void LinearLayer::forward(Inputs inputs, Activations& output, const Context& context) {
  cut_connections(weights.value);  // sets weights that `connections` leaves out to 0
  switch (context.arithmetic()) {
    case Arithmetic::float32:
    case Arithmetic::weight_only:
      return forward_float(*inputs[0], output, context);
    case Arithmetic::simulated:
      return forward_simulated(*inputs[0], output, context);
    case Arithmetic::int8:
      return forward_int8(*inputs[0], output, context);
  }
}

// d input = d output x weights;   d weights += input x d output;   d bias += sum of d output
void LinearLayer::backward(Inputs inputs, const Activations& output, Gradients gradients,
                           const Context& context) {
  if (context.arithmetic() == Arithmetic::int8) {
    backward_int8(*inputs[0], output.dims, gradients, context);
  } else {
    backward_float(*inputs[0], output.dims, gradients, context);
  }
  cut_connections(weights.gradient);
}

void LinearLayer::forward_int8(const Activations& input, Activations& output,
                               const Context& context) {
  IntegerProduct& product = kernels_->integer;
  // The layer before has done part 1. Here we do part 2, and copy the weights' codes into the order
  // in which the kernel reads them.
  quantize_weights_for(*input.grid, context.precision);
  product.pack_weights();
  product.set_input(*input.grid);
  const int batch = input.dims.n;
  const uint8_t* codes = input.codes.data();
  Scratch& scratch = *context.scratch;

  // The last layer gives floats to the loss, because no later layer needs codes.
  if (writes_reals(context)) {
    product.to_reals(batch, codes, output.write_reals(), scratch);
    return observer.observe_reals(output, context.in_float());
  }
  uint8_t* mask = output.write_clip_mask(observer.needs_clip_mask(context));
  // With a grid that is known in advance, each sum can be requantized as soon as it is made.
  if (const auto grid = observer.grid_in_advance(context)) {
    Range seen;
    product.set_output(*grid, observer.has_relu());
    product.to_codes(batch, codes, output.write_codes(*grid), mask,
                     context.training() ? &seen : nullptr, scratch);
    if (context.training()) observer.observe(seen, context);
    return;
  }
  // Otherwise parts 3 and 4: all the sums, then a grid over their range, then the codes.
  const Range seen = product.accumulate(batch, codes, scratch);
  const Quantization grid = observer.observe(seen, context);
  product.set_output(grid, observer.has_relu());
  product.requantize(output.write_codes(grid), mask);
}

// Parts 5 to 8 are in kernels/linear/integer_backward.cpp.
void LinearLayer::backward_int8(const Activations& input, Dims dims, Gradients gradients,
                                const Context& context) {
  GradientRule rule = gradient_rule(gradients, dims, context);
  rule.adds_up = has_bias_;
  const BackwardCall call{
      .batch = dims.n,
      .input = input.codes.data(),
      .gradient = gradients.unmasked,
      .clip_mask = gradients.clip_mask,
      .input_gradient = gradients.inputs[0],
      .weight_gradient = context.trainable ? weights.gradient.data() : nullptr,
      .bias_gradient = context.trainable && has_bias_ ? bias.gradient.data() : nullptr,
      .winners = gradients.winners,
      .finish = gradients.finish,
      .adds = gradients.adds};
  kernels_->integer_backward.run(call, rule, *context.scratch);
}

void LinearLayer::forward_float(const Activations& input, Activations& output,
                                const Context& context) {
  // Training must see the values before a fused ReLU. Otherwise the kernel can clip them at once.
  const bool evaluates = !context.training();
  if (!context.has_same_weights) {
    const Tensor& used =
        context.rounds_weights ? weights_alone_rounded(context.precision) : weights.value;
    kernels_->real.set_weights(used, all_of(bias.value), evaluates);
  }
  kernels_->real.run(input.dims.n, input.reals.data(), evaluates ? observer.bounds : unbounded,
                     output.write_reals(), *context.scratch);
  observer.observe_reals(output, context, /*is_clipped=*/evaluates);
}

// The float kernel, on the values that int8's codes would stand for.
void LinearLayer::forward_simulated(const Activations& input, Activations& output,
                                    const Context& context) {
  quantize_weights_for(*input.grid, context.precision);
  dequantize_weights();
  const QuantizedWeights& quantized = kernels_->integer.weights;
  rounded_.bias.resize(quantized.bias.size());
  for (int o = 0; o < std::ssize(rounded_.bias); ++o) {
    rounded_.bias[o] =
        static_cast<float>(quantized.bias[o] * quantized.sum_scale(o, input.grid->scale));
  }
  kernels_->real.set_weights(rounded_.weights, rounded_.bias, false);
  kernels_->real.run(input.dims.n, input.reals.data(), unbounded, output.write_reals(),
                     *context.scratch);
  observer.observe_reals(output, writes_reals(context) ? context.in_float() : context);
}

// The arithmetics simulated and weight_only come here too, with the rounded weights that their
// forward pass used.
void LinearLayer::backward_float(const Activations& input, Dims dims, Gradients gradients,
                                 const Context& context) {
  const Images<float> gradient{gradients.output(), dims.sample()};
  auto& products = kernels_->real_gradients;
  if (gradients.inputs[0]) {
    const bool are_rounded =
        context.arithmetic() == Arithmetic::simulated || context.rounds_weights;
    products.of_input(dims.n, gradient, are_rounded ? rounded_.weights : weights.value, 1,
                      gradients.inputs[0], *context.scratch, gradients.adds);
  }
  if (!context.trainable) return;
  products.of_weights(dims.n, {input.reals.data(), input.dims.sample()}, gradient, {},
                      weights.gradient.data(), *context.scratch);
  if (has_bias_) add_bias_gradient(gradient.data, dims, bias_totals_, bias.gradient.data());
}

// The optimizer changes the float weights, so every step quantizes them again. The bias is stored
// in units of the sums, so it depends on the input's scale.
void LinearLayer::quantize_weights_for(const Quantization& input, const Precision& precision) {
  WeightRule rule = weight_rule(precision);
  rule.close_scales = true;  // no scale under 1/16 of the largest, as in part 2
  quantize_weights(weights.value, all_of(bias.value), input.scale, rule, kernels_->integer.weights);
}

// For the arithmetic weight_only, in which the bias stays a float.
const Tensor& LinearLayer::weights_alone_rounded(const Precision& precision) {
  quantize_weights(weights.value, {}, 1, weight_rule(precision), kernels_->integer.weights);
  dequantize_weights();
  return rounded_.weights;
}

void LinearLayer::round_weights(const Precision& precision) {
  cut_connections(weights.value);
  weights.value = weights_alone_rounded(precision);
}

// Fills rounded_.weights with the values that the codes stand for.
void LinearLayer::dequantize_weights() {
  const QuantizedTensor& codes = kernels_->integer.weights.codes;
  const int size = codes.dims.sample().size();
  rounded_.weights.resize(codes.dims);
  for_samples(codes.dims.n, size, [&](int64_t filter) {
    const int o = static_cast<int>(filter);
    const Quantization grid = codes.grid(o);
    for (int i = o * size; i < (o + 1) * size; ++i) rounded_.weights[i] = grid.real(codes.code(i));
  });
}

bool LinearLayer::writes_reals(const Context& context) const {
  return output_form_ == OutputForm::real ||
         (output_form_ == OutputForm::automatic && context.is_last);
}

std::string LinearLayer::forward_kernel(Arithmetic arithmetic) const {
  return arithmetic == Arithmetic::int8 ? kernels_->integer.kernel_name()
                                        : kernels_->real.kernel_name();
}

std::string LinearLayer::backward_kernels(Arithmetic arithmetic) const {
  return arithmetic == Arithmetic::int8 ? kernels_->integer_backward.kernel_names()
                                        : kernels_->real_gradients.kernel_names();
}

}  // namespace tiny::detail
