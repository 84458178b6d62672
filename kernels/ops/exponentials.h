// exact::exp for many values. The bits are the same, but several values are computed at a time.
#pragma once

#include <algorithm>
#include <cstdint>

namespace tiny::detail {

// Replaces each x with e^x.
void exp_each(double* values, int count);

// Calls use(i, e^exponent(i)) for each i from 0 to count - 1, in that order.
template <class Exponent, class Use>
void for_powers(int64_t count, const Exponent& exponent, const Use& use) {
  constexpr int run = 64;
  double powers[run];
  for (int64_t first = 0; first < count; first += run) {
    const auto length = static_cast<int>(std::min<int64_t>(run, count - first));
    for (int i = 0; i < length; ++i) powers[i] = exponent(first + i);
    exp_each(powers, length);
    for (int i = 0; i < length; ++i) use(first + i, powers[i]);
  }
}

}  // namespace tiny::detail
