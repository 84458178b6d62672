#include "layer_norm.h"

#include <cmath>

#include "../runtime/fold.h"
#include "../runtime/vectorized.h"
#include "elementwise.h"

namespace tiny::detail {
namespace {

// Each of these two writes one row's z, and returns 1 / its deviation.
struct RealRows {
  NormShape shape;
  const float* input;

  float write_z(int64_t row, float* __restrict z) const {
    const int channels = shape.channels;
    const float* __restrict x = input + row * channels;
    const auto count = static_cast<float>(channels);
    const float mean =
        shape.subtracts_mean ? sum_of_terms(channels, [&](int c) { return x[c]; }) / count : 0;
    const float squares =
        sum_of_terms(channels, [&](int c) { return (x[c] - mean) * (x[c] - mean); });
    const float inverse = 1 / std::sqrt(squares / count + static_cast<float>(shape.epsilon));
    for (int c = 0; c < channels; ++c) z[c] = (x[c] - mean) * inverse;
    return inverse;
  }
};

struct CodeRows {
  int channels;
  const uint8_t* input;
  float scale;
  const IntegerNorm::Row* measured;

  float write_z(int64_t row, float* __restrict z) const {
    const uint8_t* __restrict codes = input + row * channels;
    const IntegerNorm::Row own = measured[row];
    const int count = channels;
    for (int c = 0; c < count; ++c) z[c] = static_cast<float>(own.z(codes[c])) * 0x1p-12F;
    return static_cast<float>(own.factor) * 0x1p-22F / scale;
  }
};

void normalize_rows_loop(RealRows rows, NormWeights weights, int64_t first, int64_t count,
                         float* output) {
  const int channels = rows.shape.channels;
  for (int64_t row = first; row < first + count; ++row) {
    float* __restrict y = output + row * channels;
    rows.write_z(row, y);
    for (int c = 0; c < channels; ++c) y[c] *= weights.weight[c];
    for (size_t c = 0; c < weights.bias.size(); ++c) y[c] += weights.bias[c];
  }
}

// The largest integer whose square is at most `value`. The float root is only a first guess.
int64_t whole_root(int64_t value) {
  auto root = static_cast<int64_t>(std::sqrt(static_cast<double>(value)));
  while (root * root > value) --root;
  while ((root + 1) * (root + 1) <= value) ++root;
  return root;
}

IntegerNorm::Row measure_row(const IntegerNorm& norm, const uint8_t* __restrict codes) {
  const auto zero_point = static_cast<int16_t>(norm.input_grid.zero_point);
  int32_t sum = 0, squares = 0;  // at most 2^14 * 255^2, which is under 2^30
  for (int c = 0; c < norm.shape.channels; ++c) {
    const auto centred = static_cast<int16_t>(codes[c] - zero_point);
    sum += centred;
    squares += centred * centred;
  }
  return norm.row_for(sum, squares);
}

Extremes measure_rows_loop(const IntegerNorm* norm, NormWeights weights, int64_t count,
                           const uint8_t* __restrict input, IntegerNorm::Row* __restrict measured) {
  const int channels = norm->shape.channels;
  // The rows' divisions are slow. In a loop of their own, the processor can overlap them.
  for (int64_t row = 0; row < count; ++row)
    measured[row] = measure_row(*norm, input + row * channels);
  Extremes extremes;
  const float* __restrict weight = weights.weight.data();
  const float* __restrict bias = weights.bias.empty() ? nullptr : weights.bias.data();
  for (int64_t row = 0; row < count; ++row, input += channels) {
    const IntegerNorm::Row own = measured[row];
    for (int c = 0; c < channels; ++c) {
      const float scaled = static_cast<float>(own.z(input[c])) * 0x1p-12F * weight[c];
      extremes.add(bias ? scaled + bias[c] : scaled);
    }
  }
  return extremes;
}

void norm_codes_loop(const IntegerNorm* norm, int64_t count, const uint8_t* __restrict input,
                     const IntegerNorm::Row* measured, uint8_t* __restrict output,
                     uint8_t* __restrict mask) {
  const int channels = norm->shape.channels, shift = norm->shift, half = 1 << (shift - 1);
  const Quantization grid = norm->output_grid;
  const int32_t* __restrict multipliers = norm->multipliers.data();
  const int32_t* __restrict biases = norm->biases.data();
  for (int64_t at = 0; at < count * channels; at += channels) {
    const IntegerNorm::Row own = measured ? *measured++ : measure_row(*norm, input + at);
    const auto unclamped = [&](int c) {
      return grid.zero_point +
             ((own.z(input[at + c]) * multipliers[c] + biases[c] + half) >> shift);
    };
    for (int c = 0; c < channels; ++c) {
      output[at + c] = static_cast<uint8_t>(saturate(unclamped(c), grid.min_code, grid.max_code));
    }
    if (!mask) continue;
    for (int c = 0; c < channels; ++c) mask[at + c] = output[at + c] == unclamped(c);
  }
}

// `room` has three rows: the sample's sums for the weights, its sums for the bias, and z.
template <class Rows>
void norm_backward_loop(const NormBackward::Call& call, const Rows& rows, int64_t sample,
                        float* room) {
  const int channels = call.shape.channels, steps = call.dims.h * call.dims.w;
  float* __restrict weight_sums = room;
  float* __restrict bias_sums = room + channels;
  float* __restrict z = room + 2 * channels;
  const float* __restrict weight = call.weight;
  const float one_over_count = 1 / static_cast<float>(channels);
  std::fill_n(room, 2 * channels, 0.0F);
  for (int64_t row = sample * steps; row < (sample + 1) * steps; ++row) {
    const float* __restrict given = call.gradient + row * channels;
    const float inverse = rows.write_z(row, z);
    for (int c = 0; c < channels; ++c) {
      weight_sums[c] += given[c] * z[c];
      bias_sums[c] += given[c];
    }
    if (!call.input_gradient) continue;
    const auto g = [&](int c) { return given[c] * weight[c]; };
    const float mean = call.shape.subtracts_mean ? sum_of_terms(channels, g) * one_over_count : 0;
    const float along_z =
        sum_of_terms(channels, [&](int c) { return g(c) * z[c]; }) * one_over_count;
    float* __restrict result = call.input_gradient + row * channels;
    for (int c = 0; c < channels; ++c) result[c] = (g(c) - mean - z[c] * along_z) * inverse;
  }
}

}  // namespace

void normalize_rows(const NormShape& shape, NormWeights weights, int64_t rows, const float* input,
                    float* output) {
  Pieces(rows, 1, shape.channels).run([&](int64_t first, int64_t count, int) {
    vectorized<normalize_rows_loop>(RealRows{shape, input}, weights, first, count, output);
  });
}

void IntegerNorm::set_input(const NormShape& its_shape, const Quantization& grid) {
  shape = its_shape;
  input_grid = grid;
  const double unit = double{grid.scale} / shape.channels;
  epsilon = std::llround(std::clamp(shape.epsilon / unit / unit * 0x1p16, 1.0, 0x1p61));
}

// The shift is the largest for which no sum can reach 2^30. z is at most sqrt(channels).
void IntegerNorm::set_output(NormWeights weights, const Quantization& grid) {
  output_grid = grid;
  const int channels = shape.channels;
  const double largest_z = std::sqrt(channels) + 1;
  // A weight or a bias beyond these limits puts nearly every output far outside the grid.
  const auto in_codes = [&](std::span<const float> values, int c, double limit) {
    return values.empty() ? 0 : std::clamp(values[c] / double{grid.scale}, -limit, limit);
  };
  const auto weight = [&](int c) { return in_codes(weights.weight, c, 0x1p20); };
  const auto bias = [&](int c) { return in_codes(weights.bias, c, 0x1p27); };
  double largest = 1;
  for (int c = 0; c < channels; ++c) {
    largest = std::max(largest, std::abs(weight(c)) * largest_z + std::abs(bias(c)));
  }
  shift = 29 - std::ilogb(largest);
  multipliers.resize(channels);
  biases.resize(channels);
  const double unit = std::ldexp(1.0, shift);
  for (int c = 0; c < channels; ++c) {
    multipliers[c] = static_cast<int32_t>(std::nearbyint(weight(c) * unit * 0x1p-12));
    biases[c] = static_cast<int32_t>(std::nearbyint(bias(c) * unit));
  }
}

// channels^2 * the variance is an exact integer, under 2^44.
IntegerNorm::Row IntegerNorm::row_for(int32_t sum, int32_t squares) const {
  const int64_t count = shape.channels;
  if (!shape.subtracts_mean) sum = 0;
  const int64_t spread = count * squares - int64_t{sum} * sum;
  const int64_t root = whole_root((spread << 16) + epsilon);  // 2^8 * channels * the deviation
  // Only a row whose z is all 0 can reach the limit on the factor.
  const int64_t factor = std::min<int64_t>((count << 30) / root, 1 << 30);
  return {input_grid.zero_point + sum / shape.channels, static_cast<int32_t>(factor),
          static_cast<int32_t>(sum % shape.channels * factor / count)};
}

Range IntegerNorm::measure(NormWeights weights, int64_t rows, const uint8_t* input,
                           Row* measured) const {
  std::array<Extremes, Pieces::most> found;
  Pieces(rows, 1, shape.channels).run([&](int64_t first, int64_t count, int piece) {
    found[piece] = vectorized<measure_rows_loop>(this, weights, count,
                                                 input + first * shape.channels, measured + first);
  });
  for (const Extremes one : found) found[0].merge(one);
  return found[0].range();
}

void IntegerNorm::run(int64_t rows, const uint8_t* input, const Row* measured, uint8_t* output,
                      uint8_t* mask) const {
  Pieces(rows, 1, shape.channels).run([&](int64_t first, int64_t count, int) {
    const int64_t at = first * shape.channels;
    vectorized<norm_codes_loop>(this, count, input + at, offset(measured, first), output + at,
                                offset(mask, at));
  });
}

void NormBackward::run(const Call& call, const float* input) {
  run_on(call, RealRows{call.shape, input});
}

void NormBackward::run(const Call& call, const uint8_t* input, const Quantization& grid,
                       const IntegerNorm::Row* measured) {
  run_on(call, CodeRows{call.shape.channels, input, grid.scale, measured});
}

// The samples' sums are added exactly, so the result is the same however a team shares the batch.
template <class Rows>
void NormBackward::run_on(const Call& call, const Rows& rows) {
  const int channels = call.shape.channels, batch = call.dims.n;
  samples_.prepare(batch, 3 * channels * int64_t{sizeof(float)});
  for_samples(batch, call.dims.sample().size(), [&](int64_t sample) {
    vectorized<norm_backward_loop<Rows>>(call, rows, sample,
                                         samples_.slot<float>(static_cast<int>(sample)));
  });
  if (!call.weight_gradient) return;
  const int sums = (call.bias_gradient ? 2 : 1) * channels;
  exact_.start(sums);
  for (int sample = 0; sample < batch; ++sample) {
    for (int i = 0; i < sums; ++i) exact_.add(i, samples_.slot<float>(sample)[i]);
  }
  call.share.add(exact_.digits);
  for (int c = 0; c < channels; ++c) {
    call.weight_gradient[c] += exact_.total(c);
    if (call.bias_gradient) call.bias_gradient[c] += exact_.total(channels + c);
  }
}

}  // namespace tiny::detail
