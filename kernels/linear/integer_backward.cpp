#include "integer_backward.h"

namespace tiny::detail {

// The gradient is quantized once, and its codes serve all three results.
void IntegerBackward::run(const BackwardCall& call, const GradientRule& rule, Scratch& scratch) {
  const Convolution& conv = forward_.convolution();
  const QuantizedTensor& weights = forward_.weights.codes;
  const Dims dims = batch_of(call.batch, conv.layer_output());
  codes_.quantize(call.gradient, call.clip_mask, dims, weights, rule, call.winners);

  if (call.input_gradient) {
    // On a given grid the codes lack the weights' scale, so all filters must have the same one.
    const float scale = codes_.grid().scale * (rule.grid ? weights.grid().scale : 1);
    products_.of_input(dims.n, codes_.images(), weights, scale, call.input_gradient, scratch);
  }
  if (call.weight_gradient) {
    const Quantization& input = forward_.input();
    weight_gradient_scales_.resize(dims.c);
    for (int o = 0; o < dims.c; ++o) weight_gradient_scales_[o] = codes_.step(o) * input.scale;
    products_.of_weights(dims.n, {call.input, conv.layer_input(), input.zero_point},
                         codes_.images(), weight_gradient_scales_, call.weight_gradient, scratch);
  }
  for (int o = 0; call.bias_gradient && o < dims.c; ++o) {
    call.bias_gradient[o] += static_cast<float>(codes_.channel_sum(o)) * codes_.step(o);
  }
}

}  // namespace tiny::detail
