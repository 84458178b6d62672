// Functions such as exp and log, built from + - * / in a fixed order, so that they give the same
// bits everywhere. The standard library's versions differ between platforms in the last bit, which
// is enough to change a training run. (std::sqrt is exactly rounded, so it is safe.)
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

namespace tiny::detail::exact {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

inline constexpr auto inverse_factorials = [] {
  std::array<double, 13> terms{1};
  for (int i = 1; i < 13; ++i) terms[i] = terms[i - 1] / i;
  return terms;
}();

// The same as `condition ? a : b`. GCC would turn that into a branch in the middle of exp, and
// then could not vectorize a loop over exp.
inline double either(bool condition, double a, double b) {
  const uint64_t mask = -static_cast<uint64_t>(condition);
  return std::bit_cast<double>((std::bit_cast<uint64_t>(a) & mask) |
                               (std::bit_cast<uint64_t>(b) & ~mask));
}

// e^x = 2^k * e^r with |r| <= ln(2) / 2, where Taylor's series is done after 13 terms.
inline double exp(double x) {
  const bool is_in_range = std::abs(x) <= 700;
  const double near = either(is_in_range, x, 0);
  const int k = static_cast<int>(near * std::numbers::log2e + std::copysign(0.5, near));
  const double r = near - k * std::numbers::ln2;
  double sum = 0;
#pragma GCC unroll 13
  for (int i = 12; i >= 0; --i) sum = sum * r + inverse_factorials[i];
  const double power = sum * std::bit_cast<double>(static_cast<uint64_t>(k + 1023) << 52);
  const double beyond = x < 0 ? 0 : x + infinity;  // NaN stays NaN
  return either(is_in_range, power, beyond);
}

double log(double x);
double tanh(double x);
double cos_pi(double x);  // cos(pi * x), for x from 0 to 1
double cos(double x);
double sin(double x);

}  // namespace tiny::detail::exact
