// Combines codes from different grids into codes on one grid.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "../quantize/tflite_rounding.h"
#include "elementwise.h"
#include "requantizer.h"

namespace tiny::detail {

inline constexpr int max_merged = 64;

// code -> clamp(to.zero_point + rescale(code - from.zero_point))
Table rescaling_table(const Quantization& from, const Quantization& to);

// code = clamp(zero_point + rescale(the sum of one term for each input))
//
// Our own term is multiplier * (code - zero point). The inputs share one shift, so their sum is
// rounded once. All of it fits an int32: each of n multipliers is at most 2^22 / n, so the sum is
// under 2^30, and the shift is at most 30.
//
// TensorFlow Lite also rounds each of its two terms, to 2^-19 of the larger input scale. Its term
// is rescale((code - zero point) * 2^20).
struct IntegerAdd {
  std::vector<Quantization> inputs;
  Quantization output;
  std::vector<Rescale> factors;  // of the terms
  Rescale rescale;               // of their sum
  bool rounds_terms = false, relu = false;

  // Call this after `inputs` has been filled in.
  void plan(const Quantization& to, bool with_relu, Requantizing rule = Requantizing::once);
  int32_t term(int input, int code) const;
  Range range(std::span<const uint8_t* const> codes, int64_t count) const;  // of the real sums
  void run(std::span<const uint8_t* const> codes, int64_t count, uint8_t* result,
           uint8_t* mask = nullptr) const;
  // The same for `count` values from value `first` on, on the calling thread.
  void run_part(std::span<const uint8_t* const> codes, int64_t first, int64_t count,
                uint8_t* result, uint8_t* mask = nullptr) const;

 private:
  std::optional<Requantizer> to_codes_;  // if the terms are rounded
};

// Puts the codes of some pixels through a table, and then into a result whose pixels lie `pitch`
// apart. It works on the calling thread.
void place_channels(const Table& table, const uint8_t* codes, int64_t pixels, int channels,
                    uint8_t* result, int pitch);

// Puts the inputs' channels one after another. Each input's codes go through its own table.
void concatenate(std::span<const Shape> shapes, std::span<const Table> tables, int batch,
                 std::span<const uint8_t* const> codes, uint8_t* result);

}  // namespace tiny::detail
