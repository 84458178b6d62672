#include "gelu.h"

#include <cmath>

#include "../runtime/vectorized.h"
#include "fast_exp.h"

namespace tiny::detail {
namespace {

// The probability at some x, and its slope there.
struct Chance {
  float probability, density;
};

// The probability beyond |x| is exp(-x^2 / 2) times a smooth function of t = 1 / (1 + 5 |x| / 16).
// This polynomial was fitted to that function for |x| up to 10, with a relative error under 2e-7.
Chance normal_chance(float x) {
  constexpr float terms[] = {0.0338612855F, -0.129317203F, 0.128422312F, 0.00729344522F,
                             0.098625817F,  0.111916052F,  0.124507361F, 0.124691013F};
  const float t = 1 / (1 + 0.3125F * std::abs(x)), bell = exp_of_negative(-0.5F * x * x);
  float sum = 0;
  for (const float term : terms) sum = (sum + term) * t;
  const float beyond = bell * sum;
  return {x > 0 ? 1 - beyond : beyond, bell * 0.39894228F};  // 1 / sqrt(2 pi)
}

// (1 + tanh(u)) / 2 with u = sqrt(2 / pi) * (x + 0.044715 x^3). That is the sigmoid of 2 u.
Chance tanh_chance(float x) {
  constexpr float factor = 1.59576912F, cubic = 0.044715F;
  const float near = saturate(x, -10.0F, 10.0F);  // so that the cube cannot overflow
  const float small = exp_of_negative(-factor * std::abs(near + cubic * near * near * near));
  const float high = 1 / (1 + small), low = small * high;
  return {x > 0 ? high : low, high * low * factor * (1 + 3 * cubic * near * near)};
}

template <auto chance>
void gelu_values_loop(const float* __restrict x, int64_t count, float* __restrict y) {
  for (int64_t i = 0; i < count; ++i) y[i] = x[i] * chance(x[i]).probability;
}

template <auto chance>
void gelu_gradients_loop(const float* __restrict x, const float* __restrict given, int64_t count,
                         float* __restrict result) {
  for (int64_t i = 0; i < count; ++i) {
    const Chance at_x = chance(x[i]);
    result[i] = given[i] * (at_x.probability + x[i] * at_x.density);
  }
}

}  // namespace

void GeluLoops::values(const float* x, int64_t count, float* y) const {
  uses_tanh ? vectorized<gelu_values_loop<tanh_chance>>(x, count, y)
            : vectorized<gelu_values_loop<normal_chance>>(x, count, y);
}

void GeluLoops::gradients(const float* x, const float* given, int64_t count, float* result) const {
  uses_tanh ? vectorized<gelu_gradients_loop<tanh_chance>>(x, given, count, result)
            : vectorized<gelu_gradients_loop<normal_chance>>(x, given, count, result);
}

}  // namespace tiny::detail
