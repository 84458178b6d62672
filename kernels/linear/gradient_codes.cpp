#include "gradient_codes.h"

#include <array>

#include "../quantize/extremes.h"
#include "../quantize/stochastic.h"
#include "../runtime/vectorized.h"

namespace tiny::detail {
namespace {

// A correctly classified sample often has a gradient of all zeros. It is cheap to check for that.
bool has_no_gradient(const float* gradient, int count) {
  if (gradient[0] != 0 || gradient[count / 2] != 0) return false;
  uint32_t bits = 0;
  for (int i = 0; i < count; ++i) bits |= std::bit_cast<uint32_t>(gradient[i]);
  return bits == 0;
}

Extremes scaled_extremes_loop(const float* __restrict gradient, const uint8_t* __restrict mask,
                              int64_t count, const float* __restrict scales, int period) {
  Extremes extremes;
  for (int64_t start = 0; start < count; start += period) {
    const int length = static_cast<int>(std::min<int64_t>(period, count - start));
    prefetch(gradient + start, 2 * period, period);
    if (has_no_gradient(gradient + start, length)) continue;
    for (int i = 0; i < length; ++i) extremes.add(masked(gradient, mask, start + i) * scales[i]);
  }
  return extremes;
}

// Writes round(masked gradient, i) to each code, and adds the codes to their channels' sums.
template <class Round>
void gradient_codes_loop(const float* __restrict gradient, const uint8_t* __restrict mask,
                         int zero_point, Round round, uint8_t* __restrict codes,
                         int32_t* __restrict sums, int count) {
  prefetch(gradient, 2 * count, count);
  if (has_no_gradient(gradient, count)) {
    std::fill_n(codes, count, static_cast<uint8_t>(zero_point));
    return;
  }
  for (int i = 0; i < count; ++i) {
    const int code = round(masked(gradient, mask, i), i);
    codes[i] = static_cast<uint8_t>(code);
    sums[i] += code - zero_point;
  }
}

}  // namespace

Quantization GradientCodes::find_grid(const GradientRule& rule) const {
  std::array<Extremes, Pieces::most> found;
  Pieces(given_.dims.size(), scales_.period()).run([&](int64_t first, int64_t count, int piece) {
    found[piece] =
        vectorized<scaled_extremes_loop>(given_.gradient + first, offset(given_.mask, first), count,
                                         scales_.data(), scales_.period());
  });
  for (const Extremes one : found) found[0].merge(one);
  const Range range = require_finite(rule.share.cover(found[0].range()), "the gradient");
  return rule.noise_key ? enclosing_grid(range, rule.bits) : Quantization::of(range, rule.bits);
}

void GradientCodes::quantize(const float* gradient, const uint8_t* mask, Dims dims,
                             const QuantizedTensor& weights, const GradientRule& rule,
                             const uint8_t* winners) {
  shape_ = dims.sample();
  given_ = {gradient, mask, winners ? unpooling_.start(dims, winners) : dims};
  if (winners) given_.mask = unpooling_.mask_of_winners(mask);
  scales_.assign(dims.c, [&](int c) { return rule.grid ? 1 : weights.grid(c).scale; });
  grid_ = rule.grid ? *rule.grid : find_grid(rule);
  to_steps_.assign(dims.c, [&](int c) { return std::min(scales_[c] / grid_.scale, 1e38F); });

  uint8_t* codes = codes_.resize(dims.size());
  round(rule, winners != nullptr, winners ? unpooling_.pooled_codes() : codes);
  if (winners) unpooling_.spread_codes(grid_.zero_point, codes);
}

void GradientCodes::round(const GradientRule& rule, bool is_pooled, uint8_t* codes) {
  const Dims dims = given_.dims;
  const int64_t before = rule.share.before(codes_.size());
  const auto slot = ChannelTotals<int32_t>::slot_of;
  totals_.start(slot(PlanarIndices::pieces(dims).count(), dims.size()), 1, dims.c);
  indices_.run(
      dims, before, [&](int64_t at, int count, uint32_t base, const uint32_t* offsets, int piece) {
        const auto round_with = [&]<class Round>(const Round& round) {
          vectorized<gradient_codes_loop<Round>>(given_.gradient + at, offset(given_.mask, at),
                                                 grid_.zero_point, round, codes + at,
                                                 totals_.lanes(slot(piece, at), 0), count);
        };
        if (!rule.noise_key) {
          return round_with([scales = scales_.data(), grid = grid_](float value, int i) {
            return fast_code(value * scales[i], grid);
          });
        }
        const auto round_at_random = [&](auto number) {
          round_with([number, to_steps = to_steps_.data(), key = *rule.noise_key,
                      zero_point = static_cast<float>(grid_.zero_point),
                      max_code = static_cast<float>(grid_.max_code)](float value, int i) {
            const float raised = value * to_steps[i] + zero_point + noise(key, number(i));
            return static_cast<int>(raised < max_code ? raised : max_code);
          });
        };
        if (is_pooled) return round_at_random(unpooling_.numbers(at, before));
        round_at_random([=](int i) { return base + offsets[i]; });
      });
  totals_.add_up(0, channel_sums_.resize(dims.c));
}

}  // namespace tiny::detail
