#include "normalization.h"

#include "../quantize/clip_mask.h"

namespace tiny::detail {
namespace {

using Totals = ChannelTotals<float>;

template <class Value>
void statistics_loop(const Value* __restrict values, const float* __restrict centres,
                     float* __restrict sums, float* __restrict squares, float* __restrict lows,
                     float* __restrict highs, int count) {
  for (int i = 0; i < count; ++i) {
    const float away = static_cast<float>(values[i]) - centres[i];
    sums[i] += away;
    squares[i] += away * away;
    lows[i] = Totals::lower(lows[i], away);
    highs[i] = Totals::higher(highs[i], away);
  }
}

void affine_to_reals_loop(const float* __restrict values, const float* __restrict factors,
                          const float* __restrict offsets, float* __restrict output, int count) {
  for (int i = 0; i < count; ++i) output[i] = factors[i] * values[i] + offsets[i];
}

// A value whose gradient stops is first put one code outside the grid. The rest then fits 16 bits.
void affine_to_codes_loop(const uint8_t* __restrict values, const float* __restrict factors,
                          const float* __restrict offsets, Clamp limits, uint8_t* __restrict output,
                          uint8_t* __restrict mask, int count) {
  const auto below = static_cast<float>(limits.min_code - limits.zero_point - 1);
  const auto above = static_cast<float>(limits.max_code - limits.zero_point + 1);
  const float lowest = limits.relu ? 0 : below;
  const auto low = static_cast<int16_t>(limits.min_code),
             high = static_cast<int16_t>(limits.max_code);
  for (int i = 0; i < count; ++i) {
    const float steps = factors[i] * static_cast<float>(values[i]) + offsets[i];
    const float near = steps < above ? steps : above;
    const auto code = static_cast<int16_t>(round_small_to_even(steps > lowest ? near : below) +
                                           limits.zero_point);
    const int16_t clamped = saturate(code, low, high);
    output[i] = static_cast<uint8_t>(clamped);
    if (mask) mask[i] = clamped == code;
  }
}

template <class Value>
void gradient_sums_loop(const Value* __restrict values, const float* __restrict gradient,
                        const uint8_t* __restrict mask, const float* __restrict means,
                        float* __restrict plain, float* __restrict weighted, int count) {
  for (int i = 0; i < count; ++i) {
    const float passed = masked(gradient, mask, i);
    plain[i] += passed;
    weighted[i] += passed * (static_cast<float>(values[i]) - means[i]);
  }
}

template <class Value>
void input_gradient_loop(const Value* __restrict values, const float* __restrict gradient,
                         const uint8_t* __restrict mask, const float* __restrict means,
                         const float* __restrict gains, const float* __restrict factors,
                         const float* __restrict offsets, float* __restrict result, int count) {
  for (int i = 0; i < count; ++i) {
    const float away = static_cast<float>(values[i]) - means[i];
    result[i] = gains[i] * masked(gradient, mask, i) + (factors[i] * away + offsets[i]);
  }
}

}  // namespace

template <class Value>
void Normalization::measure(Dims dims, const Value* values,
                            std::vector<ChannelStatistics>& channels) {
  // Distances from one of the values themselves keep the sum of squares from cancelling.
  centres_.assign(dims.c, [&](int c) { return static_cast<float>(values[c]); });
  totals_.accumulate(dims, 4, [&](int64_t at, int count, int slot) {
    vectorized<statistics_loop<Value>>(values + at, centres_.data(), totals_.lanes(slot, 0),
                                       totals_.lanes(slot, 1), totals_.lanes(slot, 2),
                                       totals_.lanes(slot, 3), count);
  });
  const float *sums = totals_.fold<Totals::plus>(0), *squares = totals_.fold<Totals::plus>(1);
  const float *lows = totals_.fold<Totals::lower>(2), *highs = totals_.fold<Totals::higher>(3);
  const double count = 1.0 * dims.n * dims.h * dims.w;
  channels.resize(dims.c);
  for (int c = 0; c < dims.c; ++c) {
    const double mean = sums[c] / count;
    channels[c] = {static_cast<float>(centres_[c] + mean),
                   static_cast<float>(std::max(squares[c] / count - mean * mean, 0.0)),
                   centres_[c] + lows[c], centres_[c] + highs[c]};
  }
}

void Normalization::spread(const std::vector<Affine>& affines) {
  const int channels = static_cast<int>(affines.size());
  factors_.assign(channels, [&](int c) { return affines[c].factor; });
  offsets_.assign(channels, [&](int c) { return affines[c].offset; });
}

void Normalization::apply(Dims dims, const float* values, const std::vector<Affine>& affines,
                          float* output) {
  spread(affines);
  for_periods(dims, [&](int64_t at, int count) {
    vectorized<affine_to_reals_loop>(values + at, factors_.data(), offsets_.data(), output + at,
                                     count);
  });
}

void Normalization::apply(Dims dims, const uint8_t* values, const std::vector<Affine>& affines,
                          Clamp limits, uint8_t* output, uint8_t* mask) {
  spread(affines);
  for_periods(dims, [&](int64_t at, int count) {
    vectorized<affine_to_codes_loop>(values + at, factors_.data(), offsets_.data(), limits,
                                     output + at, offset(mask, at), count);
  });
}

template <class Value>
Normalization::GradientSums Normalization::sum_gradient(
    Dims dims, const Value* values, const float* gradient, const uint8_t* mask,
    const std::vector<ChannelStatistics>& channels) {
  centres_.assign(dims.c, [&](int c) { return channels[c].mean; });
  totals_.accumulate(dims, 2, [&](int64_t at, int count, int slot) {
    vectorized<gradient_sums_loop<Value>>(values + at, gradient + at, offset(mask, at),
                                          centres_.data(), totals_.lanes(slot, 0),
                                          totals_.lanes(slot, 1), count);
  });
  return {totals_.fold<Totals::plus>(0), totals_.fold<Totals::plus>(1)};
}

template <class Value>
void Normalization::input_gradient(Dims dims, const Value* values, const float* gradient,
                                   const uint8_t* mask, const std::vector<float>& gains,
                                   const std::vector<Affine>& affines, float* result) {
  spread(affines);
  gains_.assign(dims.c, [&](int c) { return gains[c]; });
  for_periods(dims, [&](int64_t at, int count) {
    vectorized<input_gradient_loop<Value>>(values + at, gradient + at, offset(mask, at),
                                           centres_.data(), gains_.data(), factors_.data(),
                                           offsets_.data(), result + at, count);
  });
}

using Statistics = std::vector<ChannelStatistics>;
template void Normalization::measure(Dims, const float*, Statistics&);
template void Normalization::measure(Dims, const uint8_t*, Statistics&);
template Normalization::GradientSums Normalization::sum_gradient(Dims, const float*, const float*,
                                                                 const uint8_t*, const Statistics&);
template Normalization::GradientSums Normalization::sum_gradient(Dims, const uint8_t*, const float*,
                                                                 const uint8_t*, const Statistics&);
template void Normalization::input_gradient(Dims, const float*, const float*, const uint8_t*,
                                            const std::vector<float>&, const std::vector<Affine>&,
                                            float*);
template void Normalization::input_gradient(Dims, const uint8_t*, const float*, const uint8_t*,
                                            const std::vector<float>&, const std::vector<Affine>&,
                                            float*);

}  // namespace tiny::detail
