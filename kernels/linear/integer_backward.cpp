#include "integer_backward.h"

namespace tiny::detail {

// The gradient is quantized once, and its codes serve all three results.
void IntegerBackward::run(const BackwardCall& call, const GradientRule& rule, Scratch& scratch) {
  const Convolution& conv = forward_.convolution();
  const QuantizedTensor& weights = forward_.weights.codes;
  const Dims dims = batch_of(call.batch, conv.layer_output());
  codes_.quantize(call.gradient, call.clip_mask, dims, weights, rule, call.winners, call.finish);

  if (call.input_gradient) {
    // With a given grid, the codes do not include the weights' scale. All filters must share one.
    const float scale = codes_.grid().scale * (rule.grid ? weights.grid().scale : 1);
    products_.of_input(dims.n, codes_.images(), weights, scale, call.input_gradient, scratch,
                       call.adds);
  }
  if (call.weight_gradient) {
    const Quantization& input = forward_.input();
    weight_gradient_scales_.resize(dims.c);
    for (int o = 0; o < dims.c; ++o) weight_gradient_scales_[o] = codes_.step(o) * input.scale;
    if (rule.share.is_partial()) {
      // Use int32 sums if they fit, because the team then sends half as many bytes.
      const int64_t samples = rule.share.in_batch(dims.n);
      const int64_t largest = samples * std::max<int64_t>(largest_product * conv.output.pixels(),
                                                          255LL * dims.h * dims.w);
      return largest <= INT32_MAX ? add_with_team<int32_t>(call, rule.share, scratch)
                                  : add_with_team<int64_t>(call, rule.share, scratch);
    }
    products_.of_weights(dims.n, {call.input, conv.layer_input(), input.zero_point},
                         codes_.images(), weight_gradient_scales_, call.weight_gradient, scratch);
  }
  for (int o = 0; call.bias_gradient && o < dims.c; ++o) {
    call.bias_gradient[o] += static_cast<float>(codes_.channel_sum(o)) * codes_.step(o);
  }
}

// The gradients of the weights and the bias in a team. All members' sums are added, then scaled.
template <class Sum>
void IntegerBackward::add_with_team(const BackwardCall& call, const Share& share,
                                    Scratch& scratch) {
  const Convolution& conv = forward_.convolution();
  const int filters = conv.weight_dims().n, size = conv.weight_dims().sample().size();
  auto& all = std::get<Buffer<Sum>>(team_sums_);
  Sum* sums = all.resize(filters * (size + 1));
  Sum* bias_sums = sums + filters * size;
  const auto keep = [&](const Sums& filter) {
    filter.integers([&](const auto* own) { std::copy_n(own, filter.count, sums + filter.first); });
  };
  products_.weight_sums(call.batch, {call.input, conv.layer_input(), forward_.input().zero_point},
                        codes_.images(), keep, scratch);
  for (int o = 0; o < filters; ++o) bias_sums[o] = static_cast<Sum>(codes_.channel_sum(o));

  share.add(all);
  for (int o = 0; o < filters; ++o) {
    store_scaled(Sums{o * size, size}.with(sums + o * size), weight_gradient_scales_[o], true,
                 call.weight_gradient);
    if (call.bias_gradient)
      call.bias_gradient[o] += static_cast<float>(bias_sums[o]) * codes_.step(o);
  }
}

}  // namespace tiny::detail
