// How far one tensor lies from another.
#pragma once

#include <algorithm>
#include <cmath>

#include "support.h"

namespace test {

// The largest difference of any value. NaN counts as infinitely far.
inline float distance(const tiny::Tensor& got, const tiny::Tensor& wanted) {
  REQUIRE(to_string(got.dims()) == to_string(wanted.dims()));
  float largest = 0;
  for (int64_t i = 0; i < got.size(); ++i) {
    const float difference = std::abs(got[i] - wanted[i]);
    largest = std::isnan(difference) ? INFINITY : std::max(largest, difference);
  }
  return largest;
}

inline float largest(const tiny::Tensor& values) {
  return distance(values, tiny::Tensor(values.dims()));
}

// The length of the difference, as a share of the length of `wanted`.
inline double relative_error(const tiny::Tensor& got, const tiny::Tensor& wanted) {
  REQUIRE(to_string(got.dims()) == to_string(wanted.dims()));
  double error = 0, length = 0;
  for (int64_t i = 0; i < got.size(); ++i) {
    error += std::pow(got[i] - wanted[i], 2);
    length += std::pow(wanted[i], 2);
  }
  return std::sqrt(error / length);
}

inline tiny::Tensor filled(tiny::Dims dims, float value) {
  return {dims, std::vector<float>(dims.size(), value)};
}

}  // namespace test
