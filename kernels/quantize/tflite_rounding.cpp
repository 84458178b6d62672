#include "tflite_rounding.h"

#include <cmath>

#include "../base/fail.h"

namespace tiny::detail {

Rescale tflite_rescale(double real) {
  if (!(real >= 0 && real < 0x1p29)) fail("TensorFlow Lite cannot rescale by {}", real);
  int exponent = 0;
  int64_t multiplier = std::llround(std::ldexp(std::frexp(real, &exponent), 31));
  if (multiplier == int64_t{1} << 31) {
    multiplier /= 2;
    ++exponent;
  }
  if (exponent < -31) return {0, 62};  // any shift gives 0, and the tuned kernels need a large one
  return {static_cast<int32_t>(multiplier), 31 - exponent, exponent < 0};
}

}  // namespace tiny::detail
