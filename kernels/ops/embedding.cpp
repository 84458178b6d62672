#include "embedding.h"

#include <algorithm>
#include <cmath>

#include "../base/fail.h"
#include "../quantize/fast_rounding.h"
#include "../runtime/vectorized.h"

namespace tiny::detail {
namespace {

const int8_t* embedding_row(const QuantizedWeights& table, int row) {
  return reinterpret_cast<const int8_t*>(table.codes.bytes.data()) + row * table.codes.dims.c;
}

void embedding_reals_loop(const int8_t* __restrict token, float token_scale,
                          const int8_t* __restrict position, float position_scale, int count,
                          float* __restrict output) {
  for (int c = 0; c < count; ++c) {
    output[c] = static_cast<float>(token[c]) * token_scale +
                static_cast<float>(position[c]) * position_scale;
  }
}

void embedding_codes_loop(const int8_t* __restrict token, int32_t token_multiplier,
                          const int8_t* __restrict position, int32_t position_multiplier, int count,
                          Quantization grid, uint8_t* __restrict output, uint8_t* __restrict mask) {
  constexpr int shift = IntegerEmbedding::shift;
  for (int c = 0; c < count; ++c) {
    const int32_t sum = token[c] * token_multiplier + position[c] * position_multiplier;
    const int code = grid.zero_point + ((sum + (1 << (shift - 1))) >> shift);
    output[c] = static_cast<uint8_t>(saturate(code, grid.min_code, grid.max_code));
    if (mask) mask[c] = output[c] == code;
  }
}

template <class Value>
void add_to_rows_loop(std::span<const float> tokens, Images<Value> gradient,
                      Wide<Value>* token_sums, Wide<Value>* position_sums) {
  const int channels = gradient.shape.channels;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Value* __restrict given = gradient.data + i * channels;
    const auto add_to_row = [&](Wide<Value>* __restrict sums) {
      for (int c = 0; c < channels; ++c) sums[c] += given[c] - gradient.zero_point;
    };
    add_to_row(token_sums + static_cast<int>(tokens[i]) * channels);
    if (position_sums) add_to_row(position_sums + i % gradient.shape.width * channels);
  }
}

}  // namespace

void fail_on_token(double value, int tokens) {
  fail("a token number must be a whole number from 0 to {}, got {:.8g}", tokens - 1, value);
}

void check_tokens(std::span<const float> values, int tokens) {
  for (const float value : values) {
    if (!(value >= 0 && value < static_cast<float>(tokens)) || value != std::floor(value)) {
      fail_on_token(value, tokens);
    }
  }
}

void tokens_to_codes(std::span<const float> values, int tokens, uint8_t* codes) {
  check_tokens(values, tokens);
  for (const float value : values) {
    *codes++ = static_cast<uint8_t>(static_cast<int>(value));
    *codes++ = static_cast<uint8_t>(static_cast<int>(value) >> 8);
  }
}

void IntegerEmbedding::set_output(const Quantization& grid) {
  const auto fill = [&](const QuantizedWeights& table, std::vector<int32_t>& multipliers) {
    multipliers.clear();
    for (const Quantization& row : table.codes.grids) {
      // The limit keeps the sum of two products within 2^30.
      const double ratio = std::min(double{row.scale} / grid.scale, 256.0);
      multipliers.push_back(static_cast<int32_t>(std::nearbyint(ratio * (1 << shift))));
    }
  };
  fill(tokens, token_multipliers);
  fill(positions, position_multipliers);
}

// Without positions, both functions add the token's own row again, times 0.
void IntegerEmbedding::write_reals(int token, int position, float* output) const {
  const bool adds = positions.codes.dims.n > 0;
  const int8_t* row = embedding_row(tokens, token);
  vectorized<embedding_reals_loop>(
      row, tokens.codes.grid(token).scale, adds ? embedding_row(positions, position) : row,
      adds ? positions.codes.grid(position).scale : 0, channels(), output);
}

void IntegerEmbedding::write_codes(int token, int position, const Quantization& grid,
                                   uint8_t* output, uint8_t* mask) const {
  const bool adds = positions.codes.dims.n > 0;
  const int8_t* row = embedding_row(tokens, token);
  vectorized<embedding_codes_loop>(
      row, token_multipliers[token], adds ? embedding_row(positions, position) : row,
      adds ? position_multipliers[position] : 0, channels(), grid, output, mask);
}

void add_to_rows(std::span<const float> tokens, Images<uint8_t> gradient, int64_t* token_sums,
                 int64_t* position_sums) {
  vectorized<add_to_rows_loop<uint8_t>>(tokens, gradient, token_sums, position_sums);
}

void add_to_rows(std::span<const float> tokens, Images<float> gradient, float* token_sums,
                 float* position_sums) {
  vectorized<add_to_rows_loop<float>>(tokens, gradient, token_sums, position_sums);
}

}  // namespace tiny::detail
