#include "quantization.h"

#include <cmath>

#include "../base/fail.h"
#include "extremes.h"
#include "stochastic.h"

namespace tiny {
namespace {

void check_bits(int bits) {
  if (bits < 2 || bits > 8) detail::fail("codes cannot have {} bits; choose 2 to 8", bits);
}

// The scale that divides `width` into `steps` equal steps. If all values are 0, any scale will do.
float scale_for(double width, int steps) {
  return std::max(static_cast<float>((width > 0 ? width : 1) / steps), detail::smallest_scale);
}

}  // namespace

Quantization Quantization::of(Range range, int bits, CodeType type) {
  check_bits(bits);
  detail::require_finite(range, "a range");
  const float low = std::min(range.min, 0.0F), high = std::max(range.max, 0.0F);
  const int steps = (1 << bits) - 1;
  const int first = type == CodeType::int8 ? -(1 << (bits - 1)) : 0;
  const float scale = scale_for(double{high} - low, steps);
  // Real 0 must have an exact code, so the whole grid moves by up to half a step.
  const int below_zero = std::min(static_cast<int>(std::nearbyint(-low / scale)), steps);
  return {scale, first + below_zero, first, first + steps};
}

Quantization Quantization::symmetric(float largest, int bits) {
  check_bits(bits);
  detail::require_finite({0, largest}, "a range");
  const int last = (1 << (bits - 1)) - 1;
  return {scale_for(std::abs(largest), last), 0, -last, last};
}

int Quantization::code(float real) const {
  const float rounded = std::nearbyint(real / scale) + static_cast<float>(zero_point);
  return rounded > min_code ? static_cast<int>(std::min<float>(rounded, max_code)) : min_code;
}

// Starts from the usual grid. If the range has negative values, at least one code must be below the
// zero point, and likewise above it. The scale then grows until both ends of the range fit.
Quantization detail::enclosing_grid(Range range, int bits) {
  Quantization grid = Quantization::of(range, bits);
  if (range.min < 0) grid.zero_point = std::max(grid.zero_point, 1);
  if (range.max > 0) grid.zero_point = std::min(grid.zero_point, grid.max_code - 1);
  const int below = grid.zero_point, above = grid.max_code - grid.zero_point;
  if (range.min < 0) grid.scale = std::max(grid.scale, scale_for(-range.min, below));
  if (range.max > 0) grid.scale = std::max(grid.scale, scale_for(range.max, above));
  return grid;
}

Rescale Rescale::of(double real, int64_t largest_sum) {
  if (!(real >= 0) || std::isinf(real) || largest_sum < 0 || largest_sum >= int64_t{1} << 60) {
    detail::fail("cannot rescale sums up to {} by {}", largest_sum, real);
  }
  // The multiplier gets 31 bits, or fewer if that keeps sum * multiplier under 2^62.
  const int bits = std::min(31, 62 - static_cast<int>(std::bit_width(uint64_t(largest_sum))));
  int exponent = 0;
  std::frexp(real, &exponent);  // real = f * 2^exponent, with f from 0.5 to 1
  const int shift = real > 0 ? std::clamp(bits - exponent, 1, 62) : 62;
  const double most = static_cast<double>((int64_t{1} << bits) - 1);
  return {static_cast<int32_t>(std::min(std::ldexp(real, shift) + 0.5, most)), shift};
}

Range detail::require_finite(Range range, const char* what) {
  if (std::isfinite(range.min) && std::isfinite(range.max)) return range;
  const bool is_nan = std::isnan(range.min) || std::isnan(range.max);
  throw Divergence(fmt::format("{} in {}", is_nan ? "NaN" : "infinity", what));
}

void detail::check_grid(const Quantization& grid, bool is_signed) {
  if (!(grid.scale > 0) || std::isinf(grid.scale)) {
    fail("a scale must be positive and finite, got {}", grid.scale);
  }
  const int low = is_signed ? -128 : 0, high = low + 255;
  if (grid.min_code < low || grid.min_code > grid.max_code || grid.max_code > high ||
      grid.zero_point < low || grid.zero_point > high) {
    fail("codes {} to {} with zero point {} do not fit {} to {}", grid.min_code, grid.max_code,
         grid.zero_point, low, high);
  }
}

}  // namespace tiny
