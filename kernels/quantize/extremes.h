// Finding the range of some values, and checking ranges and grids.
#pragma once

#include <algorithm>
#include <bit>

#include "quantization.h"

namespace tiny::detail {

// The smallest scale. It is large enough that dividing by a scale gives a finite result.
inline constexpr float smallest_scale = 0x1p-100F;

// A running minimum and maximum of floats, which both start at 0. It compares their bits as
// integers: signed for positive floats, and unsigned for the absolute values of negative floats. A
// float comparison would skip NaN. Here NaN is beyond infinity, so it is noticed.
struct Extremes {
  int32_t high = 0;
  uint32_t low = 0x80000000;

  void add(float value) { merge({std::bit_cast<int32_t>(value), std::bit_cast<uint32_t>(value)}); }
  void merge(Extremes other) {
    high = other.high > high ? other.high : high;
    low = other.low > low ? other.low : low;
  }
  Range range() const { return {std::bit_cast<float>(low) + 0.0F, std::bit_cast<float>(high)}; }
};

inline Extremes extremes_loop(const float* values, int64_t count) {
  Extremes extremes;
  for (int64_t i = 0; i < count; ++i) extremes.add(values[i]);
  return extremes;
}

inline Range covering(Range a, Range b) { return {std::min(a.min, b.min), std::max(a.max, b.max)}; }

// Returns the range, or throws Divergence, saying that `what` holds NaN or infinity.
Range require_finite(Range range, const char* what);

// Throws unless a grid from a file or from the user fits uint8, or int8.
void check_grid(const Quantization& grid, bool is_signed);

}  // namespace tiny::detail
