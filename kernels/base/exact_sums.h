// Sums of floats that are never rounded on the way, and so are the same in any order.
//
// Every float is a whole multiple of 2^-149, and that multiple has at most 277 bits. A sum is kept
// as such an integer, in nine digits of 32 bits. Each digit lies in an int64, so nothing need be
// carried, and two sums are added digit by digit.
#pragma once

#include <algorithm>
#include <bit>
#include <limits>

#include "buffer.h"

namespace tiny::detail {

class ExactSums {
 public:
  void start(int64_t sums) { std::fill_n(digits.resize(sums * places), sums * places, 0); }

  // Adds `value` to sum number `sum`. Each sum can take up to 2^31 values.
  void add(int64_t sum, float value) {
    int64_t* own = &digits[sum * places];
    const auto bits = std::bit_cast<uint32_t>(value);
    const uint32_t exponent = bits >> 23 & 0xFF;
    if (exponent == 0xFF) return void(++own[not_finite]);
    const uint32_t shift = std::max(exponent, 1U) - 1;
    const int64_t size = (bits & 0x7FFFFF) | (exponent > 0 ? 1 << 23 : 0);
    const int64_t sign = static_cast<int32_t>(bits) >> 31 | 1;
    const int64_t term = sign * size << shift % 32;
    own[shift / 32] += term & 0xFFFFFFFF;
    own[shift / 32 + 1] += term >> 32;
  }

  // NaN if any term was not finite.
  float total(int64_t sum) const {
    const int64_t* own = &digits[sum * places];
    if (own[not_finite] > 0) return std::numeric_limits<float>::quiet_NaN();
    double multiple = 0;
    for (int place = not_finite - 1; place >= 0; --place) {
      multiple = multiple * 0x1p32 + static_cast<double>(own[place]);
    }
    return static_cast<float>(multiple * 0x1p-149);
  }

  Buffer<int64_t> digits;

 private:
  static constexpr int not_finite = 9, places = 10;  // place 9 counts the non-finite terms
};

}  // namespace tiny::detail
