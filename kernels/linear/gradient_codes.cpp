#include "gradient_codes.h"

#include <array>
#include <atomic>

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

// Writes round(masked gradient, i) to each code, and adds the codes to their channels' sums,
// unless `sums` is null.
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
    if (sums) sums[i] += code - zero_point;
  }
}

// How many gradients are not 0, before and after rounding.
std::array<int64_t, 2> nonzero_loop(const float* __restrict gradient,
                                    const uint8_t* __restrict mask, const uint8_t* __restrict codes,
                                    int zero_point, int count) {
  int before = 0, after = 0;
  for (int i = 0; i < count; ++i) {
    before += masked(gradient, mask, i) != 0;
    after += codes[i] != zero_point;
  }
  return {before, after};
}

}  // namespace

void GradientCodes::quantize(const float* gradient, const uint8_t* mask, Dims dims,
                             const QuantizedTensor& weights, const GradientRule& rule,
                             const uint8_t* winners, const JoinedPass* finish) {
  shape_ = dims.sample();
  size_ = dims.size();
  codes_ = rule.room ? rule.room : own_codes_.resize(size_);
  Given given{gradient, mask, dims, winners != nullptr};
  if (winners) {
    given.dims = unpooling_.start(dims, winners, mask);
    given.mask = unpooling_.pooled_mask();
  }
  scales_.assign(dims.c, [&](int c) { return rule.grid ? 1 : weights.grid(c).scale; });
  if (rule.grid) {
    grid_ = *rule.grid;
  } else {
    const Range range = require_finite(rule.share.cover(find_range(given, finish)), "the gradient");
    grid_ = rule.noise_key ? enclosing_grid(range, rule.bits) : Quantization::of(range, rule.bits);
  }
  to_steps_.assign(dims.c, [&](int c) { return std::min(scales_[c] / grid_.scale, 1e38F); });
  round(given, rule);
  lost_.reset();
  if (rule.counts_lost) lost_ = count_lost(given, winners ? unpooling_.pooled_codes() : codes_);
}

// After a max pool, this pass also picks each sample's mask.
Range GradientCodes::find_range(const Given& given, const JoinedPass* finish) {
  std::array<Extremes, Pieces::most> found;
  const int64_t size = given.dims.sample().size();
  PlanarIndices::pieces(given.dims).run([&](int64_t first, int64_t samples, int piece) {
    for (int64_t n = first; given.is_pooled && n < first + samples; ++n) unpooling_.pick_mask(n);
    Extremes all;
    const int period = scales_.period(), run = round_up(2048, period);  // for the first-level cache
    for_periods(first * size, samples * size, run, [&](int64_t at, int count) {
      if (finish) (*finish)(at, count);
      all.merge(vectorized<scaled_extremes_loop>(given.gradient + at, offset(given.mask, at), count,
                                                 scales_.data(), period));
    });
    found[piece] = all;
  });
  for (const Extremes one : found) found[0].merge(one);
  return found[0].range();
}

float GradientCodes::count_lost(const Given& given, const uint8_t* codes) const {
  std::atomic<int64_t> before = 0, after = 0;
  Pieces(given.dims.size()).run([&](int64_t first, int64_t count, int) {
    const auto found =
        vectorized<nonzero_loop>(given.gradient + first, offset(given.mask, first), codes + first,
                                 grid_.zero_point, static_cast<int>(count));
    before += found[0];
    after += found[1];
  });
  return before > 0 ? static_cast<float>(before - after) / static_cast<float>(before) : 0;
}

// After a max pool, this pass also spreads each sample's codes, as soon as it has them all.
void GradientCodes::round(const Given& given, const GradientRule& rule) {
  const Dims dims = given.dims;
  const int64_t before = rule.share.before(size_), size = dims.sample().size();
  uint8_t* const codes = given.is_pooled ? unpooling_.pooled_codes() : codes_;
  const auto slot = ChannelTotals<int32_t>::slot_of;
  totals_.start(rule.adds_up ? slot(PlanarIndices::pieces(dims).count(), dims.size()) : 0, 1,
                dims.c);
  indices_.run(
      dims, before,
      [&](int64_t at, int count, uint32_t base, const uint32_t* offsets, int piece) {
        const auto round_with = [&]<class Round>(const Round& round) {
          vectorized<gradient_codes_loop<Round>>(
              given.gradient + at, offset(given.mask, at), grid_.zero_point, round, codes + at,
              rule.adds_up ? totals_.lanes(slot(piece, at), 0) : nullptr, count);
          if (given.is_pooled && (at + count) % size == 0) {
            unpooling_.spread_codes(at / size, grid_.zero_point, codes_);
          }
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
        if (given.is_pooled) return round_at_random(unpooling_.numbers(at, before));
        round_at_random([=](int i) { return base + offsets[i]; });
      },
      !given.is_pooled);
  totals_.add_up(0, channel_sums_.resize(dims.c));
}

}  // namespace tiny::detail
