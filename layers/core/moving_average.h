#pragma once

#include <cmath>

namespace tiny::detail {

// One step of a moving average, in which `seen` has the weight `share`. A tiny average becomes 0
// before it can become a denormal float, because processors differ in how they treat denormals.
inline float moving_average(float average, float seen, float share) {
  const float next = average + share * (seen - average);
  return std::abs(next) < 1e-30F ? 0 : next;
}

}  // namespace tiny::detail
