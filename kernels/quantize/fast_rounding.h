// Quantization::code in a form that compilers can vectorize. The results are the same.
#pragma once

#include <bit>

#include "quantization.h"

namespace tiny::detail {

// std::clamp, but NaN becomes `low`.
template <class Number>
Number saturate(Number value, Number low, Number high) {
  value = value > low ? value : low;
  return value < high ? value : high;
}

// Replaces std::nearbyint, which not every processor has for vectors. From 2^23 up, a float has no
// bits left for a fraction. So adding 1.5 * 2^23 rounds to a whole number, which is then in the
// float's low bits. An absolute value over 2^22 gives a wrong result, but far outside any grid.
inline int round_to_even(float value) {
  constexpr float shifter = 12582912;
  const float shifted = value + shifter;
  const int is_positive = -static_cast<int>(shifted > 0);  // all ones or none; NaN counts as low
  return (std::bit_cast<int>(shifted) & is_positive) - std::bit_cast<int>(shifter);
}

// The same for a value that is known to lie within int16.
inline int16_t round_small_to_even(float value) {
  return static_cast<int16_t>(std::bit_cast<int>(value + 12582912));
}

inline int unclamped_code(float real, const Quantization& grid) {
  return round_to_even(real / grid.scale) + grid.zero_point;
}

inline int fast_code(float real, const Quantization& grid) {
  return saturate(unclamped_code(real, grid), grid.min_code, grid.max_code);
}

// Signed codes are stored in two's complement.
inline void to_codes_loop(const float* __restrict values, int64_t count, Quantization grid,
                          uint8_t* __restrict codes) {
  for (int64_t i = 0; i < count; ++i) codes[i] = static_cast<uint8_t>(fast_code(values[i], grid));
}

}  // namespace tiny::detail
