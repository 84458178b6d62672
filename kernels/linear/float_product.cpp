#include "float_product.h"

#include <atomic>
#include <cstring>

namespace tiny::detail {
namespace {

void add_bias(const float* __restrict sums, const float* __restrict bias, Range bounds,
              float* __restrict output, int count) {
  for (int i = 0; i < count; ++i) output[i] = clipped(sums[i] + bias[i], bounds);
}

}  // namespace

bool FloatProduct::has_packed(const Tensor& weights) const {
  if (!has_copy_ || sums_.isa != &current_isa()) return false;
  std::atomic<bool> is_same = true;
  Pieces(weights.size()).run([&](int64_t first, int64_t count, int) {
    const size_t bytes = count * sizeof(float);
    if (std::memcmp(weights.data() + first, packed_.data() + first, bytes) != 0) is_same = false;
  });
  return is_same;
}

void FloatProduct::set_weights(const Tensor& weights, std::span<const float> bias,
                               bool may_be_same) {
  bias_.assign(weights.dims().n, [&](int c) { return bias.empty() ? 0 : bias[c]; });
  if (may_be_same && has_packed(weights)) return;
  has_copy_ = false;
  packed_.resize(weights.dims());  // now, so that evaluating after training allocates nothing
  if (may_be_same) std::copy(weights.begin(), weights.end(), packed_.begin());
  const auto& sums = sums_.current(
      false, [&] { return WeightedSums<float>::plan(conv_, layer_forward(conv_), weights); });
  sums->set_weights(weights, false);
  has_copy_ = may_be_same;
}

void FloatProduct::run(int batch, const float* input, Range bounds, float* output,
                       Scratch& scratch) const {
  const auto finish = [&](const Sums& block) {
    for_periods(0, block.count, bias_.period(), [&](int64_t at, int count) {
      vectorized<add_bias>(block.reals + at, bias_.data() + block.channel, bounds,
                           output + block.first + at, count);
    });
  };
  sums_.plan->run(batch, {input, conv_.layer_input()}, finish, scratch);
}

}  // namespace tiny::detail
