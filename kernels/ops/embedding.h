// An embedding in 8 bits. Each token has a row of int8 codes with its own scale, and so has each
// position. An output step adds the two rows, each rescaled to the output's grid.
#pragma once

#include <span>

#include "../linear/weights.h"
#include "../quantize/operands.h"

namespace tiny::detail {

// A frozen model takes a token number as two codes: its low byte, and then its high byte.
inline constexpr int most_tokens = 1 << 16;

[[noreturn]] void fail_on_token(double value, int tokens);
// Throws unless each value is a whole number from 0 to tokens - 1.
void check_tokens(std::span<const float> values, int tokens);
// Checks the values too.
void tokens_to_codes(std::span<const float> values, int tokens, uint8_t* codes);
inline int token_at(const uint8_t* codes, int64_t i) {
  return codes[2 * i] | codes[2 * i + 1] << 8;
}

struct IntegerEmbedding {
  static constexpr int shift = 14;

  QuantizedWeights tokens, positions;  // `positions` has no rows if the layer adds none

  int vocabulary() const { return tokens.codes.dims.n; }
  int channels() const { return tokens.codes.dims.c; }

  // Each of these computes the channels of one step. `mask` may be null.
  void write_reals(int token, int position, float* output) const;
  void write_codes(int token, int position, const Quantization& grid, uint8_t* output,
                   uint8_t* mask) const;

  // Call this before write_codes, with the same grid.
  void set_output(const Quantization& grid);

  // For each row: its scale / the output's scale, times 2^shift.
  std::vector<int32_t> token_multipliers, position_multipliers;
};

// Adds each step's gradient, as codes minus their zero point, to the sums of its token. If
// `position_sums` is not null, it adds the gradient to the sums of its position too.
void add_to_rows(std::span<const float> tokens, Images<uint8_t> gradient, int64_t* token_sums,
                 int64_t* position_sums);
void add_to_rows(std::span<const float> tokens, Images<float> gradient, float* token_sums,
                 float* position_sums);

}  // namespace tiny::detail
