#include <array>
#include <cmath>

#include "../../kernels/base/fail.h"
#include "../../kernels/runtime/vectorized.h"
#include "optimizer.h"

namespace tiny {
namespace {

// Each lane has its own sum. The additions then have the same order on every instruction set.
double sum_of_squares_loop(const float* __restrict values, int64_t count) {
  constexpr int lanes = 32;
  std::array<double, lanes> sums{};
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    for (int lane = 0; lane < lanes; ++lane) {
      sums[lane] += static_cast<double>(values[i + lane]) * values[i + lane];
    }
  }
  double total = 0;
  for (; i < count; ++i) total += static_cast<double>(values[i]) * values[i];
  for (const double sum : sums) total += sum;
  return total;
}

void shrink_loop(float* __restrict values, int64_t count, float factor) {
  for (int64_t i = 0; i < count; ++i) values[i] *= factor;
}

}  // namespace

double clip_gradients(std::span<Parameter* const> parameters, double max_norm) {
  if (!(max_norm > 0)) detail::fail("gradients are clipped to a norm over 0, got {}", max_norm);
  double squares = 0;
  for (const Parameter* one : parameters) {
    squares += detail::vectorized<sum_of_squares_loop>(one->gradient.data(), one->gradient.size());
  }
  const double norm = std::sqrt(squares);
  if (norm <= max_norm) return norm;
  for (Parameter* one : parameters) {
    detail::vectorized<shrink_loop>(one->gradient.data(), one->gradient.size(),
                                    static_cast<float>(max_norm / norm));
  }
  return norm;
}

}  // namespace tiny
