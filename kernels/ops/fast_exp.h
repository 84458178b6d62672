#pragma once

#include "../quantize/fast_rounding.h"

namespace tiny::detail {

// exp(x) for x <= 0, as exact::exp computes it, but in float and with no branch, so that loops over
// it vectorize. Below -50 it gives 0.
inline float exp_of_negative(float x) {
  const float near = x < -50 ? -50 : x;  // NaN stays NaN
  const int power = round_to_even(near * 1.44269504F);
  // ln(2) is split in two, so that the first product is exact.
  const float r =
      near - static_cast<float>(power) * 0.693359375F + static_cast<float>(power) * 2.12194440e-4F;
  const float tail = 1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720 + r * (1.0F / 5040)));
  const float series = 1 + r * (1 + r * (0.5F + r * (1.0F / 6 + r * tail)));
  return x < -50 ? 0 : series * std::bit_cast<float>(static_cast<uint32_t>(power + 127) << 23);
}

}  // namespace tiny::detail
