#include "normalization.h"

#include "../quantize/clip_mask.h"

namespace tiny::detail {
namespace {

using Totals = ChannelTotals<float>;
using CodeTotals = ChannelTotals<int32_t>;

constexpr int ahead = 1024;  // values; the codes and masks of a whole network do not fit the cache

void statistics_loop(const float* __restrict values, const float* __restrict centres,
                     float* __restrict sums, float* __restrict squares, float* __restrict lows,
                     float* __restrict highs, int count) {
  for (int i = 0; i < count; ++i) {
    const float away = values[i] - centres[i];
    sums[i] += away;
    squares[i] += away * away;
    lows[i] = Totals::lower(lows[i], away);
    highs[i] = Totals::higher(highs[i], away);
  }
}

// Lanes start at 0, so the lowest code is found as the largest "depth", which is 255 - code.
struct CodeLanes {
  int32_t *sums, *squares, *depths, *highs;

  void add(int lane, int32_t sum, int32_t square, int32_t depth, int32_t high) const {
    sums[lane] += sum;
    squares[lane] += square;
    depths[lane] = CodeTotals::higher(depths[lane], depth);
    highs[lane] = CodeTotals::higher(highs[lane], high);
  }
};

// Adds up to 256 periods of codes to the 32 lanes from `first` on. Their totals fit 16 bits, if the
// upper bytes of the squares are also added up alone. So the totals can stay in registers.
void add_code_columns(const uint8_t* codes, int rows, int period, int first, CodeLanes lanes) {
  using Bytes = VectorsOf<32>::Bytes;
  using Halves = VectorsOf<32>::Halves;
  Halves sums[2]{}, squares[2]{}, upper_bytes[2]{};  // of the even lanes, and of the odd ones
  Bytes lows = ~Bytes{}, highs{};
  for (codes += first; rows > 0; --rows, codes += period) {
    Bytes bytes;
    copy_vector(&bytes, codes);
    lows = bytes < lows ? bytes : lows;
    highs = bytes > highs ? bytes : highs;
    for (int odd = 0; odd < 2; ++odd) {
      const Halves values = odd ? Halves(bytes) >> 8 : Halves(bytes) & 255;
      sums[odd] += values;
      squares[odd] += values * values;  // this wraps around
      upper_bytes[odd] += values * values >> 8;
    }
  }
  for (int i = 0; i < 32; ++i) {
    const int32_t upper = 256 * upper_bytes[i % 2][i / 2];
    const auto lower = static_cast<uint16_t>(squares[i % 2][i / 2] - upper);
    lanes.add(first + i, sums[i % 2][i / 2], upper + lower, 255 - lows[i], highs[i]);
  }
}

void code_statistics_loop(const uint8_t* codes, int count, int period, CodeLanes lanes) {
  const int rows = count / period, whole = period - period % 32;
  for (int i = 0; i < whole; i += 32) add_code_columns(codes, rows, period, i, lanes);
  for (int row = 0; row <= rows; ++row, codes += period) {  // what whole vectors have left
    for (int i = row < rows ? whole : 0; i < std::min(period, count - row * period); ++i) {
      lanes.add(i, codes[i], codes[i] * codes[i], 255 - codes[i], codes[i]);
    }
  }
}

void affine_to_reals_loop(const float* __restrict values, const float* __restrict factors,
                          const float* __restrict offsets, float* __restrict output, int count) {
  for (int i = 0; i < count; ++i) output[i] = factors[i] * values[i] + offsets[i];
}

// A value whose gradient stops is first set to one code outside the grid, so that it fits 16 bits.
void affine_to_codes_loop(const uint8_t* __restrict values, const float* __restrict factors,
                          const float* __restrict offsets, Clamp limits, uint8_t* __restrict output,
                          uint8_t* __restrict mask, int count) {
  prefetch(output, ahead, count);
  if (mask) prefetch(mask, ahead, count);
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
  prefetch(values, ahead, count);
  prefetch(gradient, ahead, count);
  if (mask) prefetch(mask, ahead, count);
  for (int i = 0; i < count; ++i) {
    const float passed = masked(gradient, mask, i);
    plain[i] += passed;
    weighted[i] += passed * (static_cast<float>(values[i]) - means[i]);
  }
}

// Adds up each channel's lanes, and leaves them at 0 for the next sample.
void empty_lanes(float* __restrict lanes, int period, int channels, float* __restrict sums) {
  std::copy_n(lanes, channels, sums);
  for (int start = channels; start < period; start += channels) {
    for (int c = 0; c < channels; ++c) sums[c] += lanes[start + c];
  }
  std::fill_n(lanes, period, 0.0F);
}

template <class Value>
void input_gradient_loop(const Value* __restrict values, float* __restrict gradient,
                         const uint8_t* __restrict mask, const float* __restrict means,
                         const float* __restrict gains, const float* __restrict factors,
                         const float* __restrict offsets, int count) {
  for (int i = 0; i < count; ++i) {
    const float away = static_cast<float>(values[i]) - means[i];
    gradient[i] = gains[i] * masked(gradient, mask, i) + (factors[i] * away + offsets[i]);
  }
}

}  // namespace

void Normalization::measure(Dims dims, const float* values,
                            std::vector<ChannelStatistics>& channels) {
  // Subtract each channel's first value, so that a large mean does not cost the variance precision.
  centres_.assign(dims.c, [&](int c) { return values[c]; });
  totals_.accumulate(dims, 4, [&](int64_t at, int count, int slot) {
    vectorized<statistics_loop>(values + at, centres_.data(), totals_.lanes(slot, 0),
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

void Normalization::measure(Dims dims, const uint8_t* codes, const Share& share,
                            std::vector<ChannelStatistics>& channels) {
  CodeTotals& totals = code_totals_;
  const auto add = [&](int64_t at, int count, int slot) {
    const CodeLanes lanes{totals.lanes(slot, 0), totals.lanes(slot, 1), totals.lanes(slot, 2),
                          totals.lanes(slot, 3)};
    vectorized<code_statistics_loop>(codes + at, count, period_of(dims.c), lanes);
  };
  totals.accumulate(dims, 4, add, 256);
  int64_t *sums = code_sums_.resize(2 * dims.c), *squares = sums + dims.c;
  totals.add_up(0, sums);
  totals.add_up(1, squares);
  share.add(code_sums_);
  const int32_t *depths = totals.fold<CodeTotals::higher>(2),
                *highs = totals.fold<CodeTotals::higher>(3);
  const auto count = static_cast<double>(share.in_batch(dims.size() / dims.c));
  channels.resize(dims.c);
  for (int c = 0; c < dims.c; ++c) {
    const double mean = static_cast<double>(sums[c]) / count;
    const double variance = static_cast<double>(squares[c]) / count - mean * mean;
    channels[c] = {static_cast<float>(mean), static_cast<float>(std::max(variance, 0.0)),
                   static_cast<float>(255 - depths[c]), static_cast<float>(highs[c])};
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
    const std::vector<ChannelStatistics>& channels, const Share& share) {
  centres_.assign(dims.c, [&](int c) { return channels[c].mean; });
  const int size = dims.sample().size(), period = std::min(centres_.period(), size);
  const int sums = 2 * dims.c;  // the plain ones, and then the weighted
  sample_sums_.resize(int64_t{dims.n} * sums);
  const Pieces pieces(dims.n, 1, size);
  totals_.start(pieces.count(), 2, dims.c);
  pieces.run([&](int64_t first, int64_t samples, int piece) {
    float *plain = totals_.lanes(piece, 0), *weighted = totals_.lanes(piece, 1);
    for (int64_t n = first; n < first + samples; ++n) {
      for_periods(n * size, size, period, [&](int64_t at, int count) {
        vectorized<gradient_sums_loop<Value>>(values + at, gradient + at, offset(mask, at),
                                              centres_.data(), plain, weighted, count);
      });
      vectorized<empty_lanes>(plain, period, dims.c, &sample_sums_[n * sums]);
      vectorized<empty_lanes>(weighted, period, dims.c, &sample_sums_[n * sums + dims.c]);
    }
  });

  exact_.start(sums);
  Pieces(sums, 16, 8 * dims.n).run([&](int64_t first, int64_t count, int) {
    for (int64_t n = 0; n < dims.n; ++n) {
      for (int64_t i = first; i < first + count; ++i) exact_.add(i, sample_sums_[n * sums + i]);
    }
  });
  share.add(exact_.digits);
  float* totals = gradient_sums_.resize(sums);
  for (int i = 0; i < sums; ++i) totals[i] = exact_.total(i);
  return {totals, totals + dims.c};
}

void Normalization::plan_input_gradient(std::variant<const float*, const uint8_t*> values,
                                        float* gradient, const uint8_t* mask,
                                        const std::vector<float>& gains,
                                        const std::vector<Affine>& affines) {
  spread(affines);
  gains_.assign(static_cast<int>(gains.size()), [&](int c) { return gains[c]; });
  values_ = values;
  gradient_ = gradient;
  mask_ = mask;
}

void Normalization::input_gradient(int64_t first, int count) const {
  const auto run = [&]<class Value>(const Value* values) {
    for_periods(first, count, gains_.period(), [&](int64_t at, int length) {
      vectorized<input_gradient_loop<Value>>(values + at, gradient_ + at, offset(mask_, at),
                                             centres_.data(), gains_.data(), factors_.data(),
                                             offsets_.data(), length);
    });
  };
  std::visit(run, values_);
}

using Statistics = std::vector<ChannelStatistics>;
template Normalization::GradientSums Normalization::sum_gradient(Dims, const float*, const float*,
                                                                 const uint8_t*, const Statistics&,
                                                                 const Share&);
template Normalization::GradientSums Normalization::sum_gradient(Dims, const uint8_t*, const float*,
                                                                 const uint8_t*, const Statistics&,
                                                                 const Share&);

}  // namespace tiny::detail
