#include "exact_math.h"

#include <cmath>

namespace tiny::detail::exact {

// x = 2^k * m with m near 1, and ln(m) = 2 * (s + s^3/3 + s^5/5 + ...) for s = (m - 1) / (m + 1).
double log(double x) {
  if (x == 0) return -infinity;
  if (x < 0) return std::numeric_limits<double>::quiet_NaN();
  if (!std::isfinite(x)) return x;
  int k = 0;
  double m = std::frexp(x, &k);
  if (m < std::numbers::sqrt2 / 2) {
    m *= 2;
    --k;
  }
  const double s = (m - 1) / (m + 1);
  double sum = 0;
  for (int i = 21; i >= 1; i -= 2) sum = sum * s * s + 1.0 / i;
  return 2 * s * sum + k * std::numbers::ln2;
}

double tanh(double x) {
  if (std::abs(x) < 1e-5) return x;  // the formula below loses precision near 0
  return 1 - 2 / (exp(2 * x) + 1);
}

double cos_pi(double x) {
  const double square = (std::numbers::pi * x) * (std::numbers::pi * x);
  double sum = 1;
  for (int i = 30; i >= 2; i -= 2) sum = 1 - sum * square / (i * (i - 1));
  return sum;
}

// std::remainder is exact. It brings x / pi into the range from -1 to 1.
double cos(double x) { return cos_pi(std::abs(std::remainder(x * std::numbers::inv_pi, 2.0))); }

double sin(double x) { return cos(x - std::numbers::pi / 2); }

}  // namespace tiny::detail::exact
