#include "float_product.h"

namespace tiny::detail {
namespace {

void add_bias(const float* __restrict sums, const float* __restrict bias, float* __restrict output,
              int count) {
  for (int i = 0; i < count; ++i) output[i] = sums[i] + bias[i];
}

}  // namespace

void FloatProduct::run(int batch, const float* input, const Tensor& weights,
                       std::span<const float> bias, float* output, Scratch& scratch) {
  const auto& sums = sums_.current(
      false, [&] { return WeightedSums<float>::plan(conv_, layer_forward(conv_), weights); });
  sums->set_weights(weights, false);
  bias_.assign(weights.dims().n, [&](int c) { return bias.empty() ? 0 : bias[c]; });
  const auto finish = [&](const Sums& block) {
    for_periods(0, block.count, bias_.period(), [&](int64_t at, int count) {
      vectorized<add_bias>(block.reals + at, bias_.data() + block.channel, output + block.first + at, count);
    });
  };
  sums->run(batch, {input, conv_.layer_input()}, finish, scratch);
}

}  // namespace tiny::detail
