// Real values as 8-bit codes:
//
//   real = scale * (code - zero_point)
//
// The scale is the step from one code to the next, and the zero point is the code of real 0. With a
// scale of 0.5 and a zero point of 10, code 13 stands for 1.5. docs/arithmetic.md has more.
#pragma once

#include <cstdint>
#include <vector>

#include "../base/tensor.h"

namespace tiny {

// The smallest and the largest real value that a grid must hold.
struct Range {
  float min = 0, max = 0;
  bool operator==(const Range&) const = default;
};

enum class CodeType { uint8, int8 };

// A "grid": the evenly spaced real values that one tensor's codes stand for.
struct Quantization {
  float scale = 1;
  int zero_point = 0;
  int min_code = 0, max_code = 255;

  // Spreads 2^bits codes evenly over `range`. The range is first widened to include 0.
  static Quantization of(Range range, int bits = 8, CodeType type = CodeType::uint8);
  // A grid for values from -largest to largest, with zero point 0. At 8 bits, its int8 codes run
  // from -127 to 127. Weights have such a grid by default.
  static Quantization symmetric(float largest, int bits = 8);

  // Returns the nearest code: divides by the scale, rounds (ties to even), adds the zero point, and
  // clamps the result to the valid codes. NaN gives min_code.
  int code(float real) const;
  float real(int code) const { return scale * static_cast<float>(code - zero_point); }
  Range range() const { return {real(min_code), real(max_code)}; }
  bool operator==(const Quantization&) const = default;
};

// Multiplies an integer by a real factor without using floats. The factor is stored as multiplier /
// 2^shift, so 0.75 is 3 / 2^2. A layer uses this to turn its sums into output codes, which is
// called "requantizing".
struct Rescale {
  int32_t multiplier = 0;
  int shift = 1;              // 1 to 62
  bool rounds_twice = false;  // only in a model from TensorFlow Lite; see tflite_rounding.h

  // Returns the Rescale that is nearest to `real`, among those for which apply() cannot overflow on
  // sums up to `largest_sum`.
  static Rescale of(double real, int64_t largest_sum = INT32_MAX);

  // Returns sum * factor, rounded to the nearest integer. A shift alone would round down, so half
  // of 2^shift is added first.
  int64_t apply(int64_t sum) const {
    const int64_t second_rounding = !rounds_twice ? 0 : sum < 0 ? -(1 << 30) : 1 << 30;
    return (sum * multiplier + (int64_t{1} << (shift - 1)) + second_rounding) >> shift;
  }
};

// A tensor of codes in N, C, H, W order, with the grids that give them their real values.
struct QuantizedTensor {
  Dims dims;
  CodeType type = CodeType::uint8;
  std::vector<uint8_t> bytes;       // the codes; int8 codes are in two's complement
  std::vector<Quantization> grids;  // one for the tensor, or one for each index along `axis`
  int axis = 0;

  int code(int64_t i) const {
    return type == CodeType::int8 ? static_cast<int8_t>(bytes[i]) : bytes[i];
  }
  const Quantization& grid(int channel = 0) const { return grids[grids.size() > 1 ? channel : 0]; }
  bool operator==(const QuantizedTensor&) const = default;
};

}  // namespace tiny
