#include "tables.h"

#include <cmath>
#include <numbers>

#include "../../../kernels/base/exact_math.h"
#include "../../../kernels/base/fail.h"
#include "../../../kernels/quantize/tflite_rounding.h"

namespace tiny::detail::tflite {
namespace {

int code_of(double steps, const Quantization& grid) {
  return Quantization{1, grid.zero_point, grid.min_code, grid.max_code}.code(
      static_cast<float>(steps));
}

// `steps` is given the input code minus its zero point, and returns the output code minus its zero
// point.
template <class Steps>
Table table_of(const Quantization& from, const Quantization& to, const Steps& steps) {
  Table table{};
  for (int code = 0; code < 256; ++code) {
    table[code] =
        static_cast<uint8_t>(code_of(static_cast<double>(steps(code - from.zero_point)), to));
  }
  return table;
}

Table through_floats(const Quantization& from, const Quantization& to, float (*function)(float)) {
  return table_of(from, to, [&](int distance) {
    return std::round(function(from.scale * static_cast<float>(distance)) * (1 / to.scale));
  });
}

int64_t shifted_away_from_zero(int64_t value, int bits) {
  return bits == 0 ? value : (value + (int64_t{1} << (bits - 1)) - (value < 0)) >> bits;
}

int64_t as_int16(int64_t value) { return std::clamp<int64_t>(value, INT16_MIN, INT16_MAX); }

// fraction * 2^(exponent - 15), for arithmetic in 16 bits.
struct ShortFactor {
  explicit ShortFactor(float real) {
    const Rescale whole = tflite_rescale(real);
    fraction = as_int16((int64_t{whole.multiplier} + (1 << 15)) >> 16);
    exponent = 31 - whole.shift;
  }
  int64_t fraction_of(int64_t value) const { return (value * fraction + (1 << 14)) >> 15; }

  int64_t fraction;
  int exponent;
};

}  // namespace

int nearest_code(float real, const Quantization& grid) {
  return code_of(std::round(real / grid.scale), grid);
}

Table requantizing_table(const Quantization& from, const Quantization& to, double ratio) {
  return table_of(from, to,
                  [by = tflite_rescale(ratio)](int distance) { return by.apply(distance); });
}

Table concatenating_table(const Quantization& from, const Quantization& to) {
  const float ratio = from.scale * (1 / to.scale),
              offset = -static_cast<float>(from.zero_point) * ratio;
  return table_of(from, to, [&](int distance) {
    return std::round(static_cast<float>(distance + from.zero_point) * ratio + offset);
  });
}

Table relu_table(const Quantization& from, const Quantization& to, Range bounds) {
  const Quantization within{to.scale, to.zero_point, nearest_code(bounds.min, to),
                            nearest_code(bounds.max, to)};
  return requantizing_table(from, within, from.scale / to.scale);
}

Table leaky_relu_table(const Quantization& from, const Quantization& to, float slope) {
  const Rescale above = tflite_rescale(from.scale / to.scale);
  const Rescale below = tflite_rescale(from.scale * std::abs(slope) / to.scale);
  return table_of(from, to, [&](int distance) {
    return distance >= 0 ? above.apply(distance) : below.apply(distance) * (slope < 0 ? -1 : 1);
  });
}

// x times a ramp from 0 at -3 to 1 at 3. Both are int16, and x has 7 more bits than its code.
Table hardswish_table(const Quantization& from, const Quantization& to) {
  const float fine_scale = from.scale / 128;
  const ShortFactor to_output(fine_scale / to.scale), to_thirds(fine_scale / (3.0F / 32768));
  if (to_output.exponent > 0)
    fail("its output's scale is too small compared with its input's scale");
  return table_of(from, to, [&](int distance) {
    const int64_t x = distance * 128;
    const int exponent = to_thirds.exponent;
    const int64_t thirds =
        exponent > 0
            ? as_int16(2 * to_thirds.fraction_of(as_int16(x * (int64_t{1} << (exponent - 1)))))
            : shifted_away_from_zero(to_thirds.fraction_of(x), -exponent);
    const int64_t ramp = (thirds + 32768) >> 1;
    return shifted_away_from_zero(ramp * to_output.fraction_of(x) / 32768, -to_output.exponent);
  });
}

Table sigmoid_table(const Quantization& from, const Quantization& to) {
  return through_floats(from, to,
                        [](float x) { return 1 / (1 + static_cast<float>(exact::exp(-x))); });
}

Table tanh_table(const Quantization& from, const Quantization& to) {
  return through_floats(from, to, [](float x) { return static_cast<float>(exact::tanh(x)); });
}

Table elu_table(const Quantization& from, const Quantization& to) {
  return through_floats(from, to,
                        [](float x) { return x < 0 ? static_cast<float>(exact::exp(x) - 1) : x; });
}

// erfc is computed in double, so that its last bit, which depends on the system, is rounded away.
Table gelu_table(const Quantization& from, const Quantization& to) {
  return through_floats(from, to, [](float x) {
    return x / 2 * static_cast<float>(std::erfc(double{x * -std::numbers::sqrt2_v<float> / 2}));
  });
}

Table tanh_gelu_table(const Quantization& from, const Quantization& to) {
  return through_floats(from, to, [](float x) {
    constexpr auto factor = static_cast<float>(std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
    return x / 2 * (1 + static_cast<float>(exact::tanh(factor * (x + 0.044715F * x * x * x))));
  });
}

}  // namespace tiny::detail::tflite
