// A value that was clipped to the end of its range would not change if its input moved a little, so
// its gradient is 0. A layer that clips in the forward pass therefore writes a clip mask. The mask
// has one byte for each value: 1 if the gradient passes, and 0 if it stops. A null mask lets the
// whole gradient pass.
#pragma once

#include <limits>

#include "fast_rounding.h"

namespace tiny::detail {

// The codes that a layer may write.
struct Clamp {
  int zero_point, min_code, max_code;
  bool relu;  // a fused ReLU also stops the gradient of a value that is 0 or less
};

inline Clamp clamp_of(const Quantization& grid, bool relu) {
  return {grid.zero_point, grid.min_code, grid.max_code, relu};
}

// Returns the mask's byte for one value. `unclamped` is its code before the clamp. A ReLU looks at
// the value before rounding, because a small positive value must pass its gradient even if it is
// rounded to 0.
template <class Code, class Number>
bool passes_gradient(Code unclamped, Number before_rounding, Clamp limits) {
  const Number lowest = limits.relu ? 0 : std::numeric_limits<Number>::lowest();
  return (saturate<Code>(unclamped, limits.min_code, limits.max_code) == unclamped) &
         (before_rounding > lowest);
}

// A ReLU on a float. NaN stays NaN.
inline float clipped(float value, Range bounds) {
  const float raised = value < bounds.min ? bounds.min : value;
  return raised > bounds.max ? bounds.max : raised;
}

inline float masked(const float* gradient, const uint8_t* mask, int64_t i) {
  const float value = gradient[i];
  return mask ? value * static_cast<float>(mask[i]) : value;
}

// Returns mask + by, or null if the mask is null.
template <class T>
T* offset(T* mask, int64_t by) {
  return mask ? mask + by : nullptr;
}

}  // namespace tiny::detail
