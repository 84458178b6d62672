// GELU, the usual activation of transformers: x times the probability that a standard normal random
// number is less than x. It is a smooth ReLU, with a small dip below 0.
#include <numbers>

#include "../kernels/base/exact_math.h"
#include "core/elementwise_layer.h"
#include "describe/names.h"

namespace tiny::detail {
namespace {

constexpr double root_of_2_over_pi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;

struct GeluFunction {
  static double density(double x) { return root_of_2_over_pi / 2 * exact::exp(-x * x / 2); }

  // 1/2 + density(x) * (x + x^3 / 3 + x^5 / (3 * 5) + ...). Beyond 7 it is within 1e-11 of 0 or 1.
  static double probability(double x) {
    if (!(std::abs(x) < 7)) return x > 0 ? 1 : 0;
    double sum = 0, term = x;
    for (int odd = 3; std::abs(term) > 1e-15 * std::abs(sum); odd += 2) {
      sum += term;
      term *= x * x / odd;
    }
    return 0.5 + density(x) * sum;
  }

  static float value(float x) { return static_cast<float>(x * probability(x)); }
  static float slope(float x) { return static_cast<float>(probability(x) + x * density(x)); }
};

// GPT-2 and BERT were trained with this approximation of the probability.
struct TanhGeluFunction {
  static constexpr double cubic = 0.044715;
  static double bend(double x) { return exact::tanh(root_of_2_over_pi * (x + cubic * x * x * x)); }

  static float value(float x) { return static_cast<float>(x * (1 + bend(x)) / 2); }
  static float slope(float x) {
    const double t = bend(x), inner_slope = root_of_2_over_pi * (1 + 3 * cubic * x * x);
    return static_cast<float>((1 + t + x * (1 - t * t) * inner_slope) / 2);
  }
};

std::unique_ptr<Layer> make_gelu(OptionReader& options) {
  const bool is_exact = options.choice("approximate", words("none", "tanh")) == 0;
  return is_exact ? elementwise(GeluFunction{}) : elementwise(TanhGeluFunction{});
}

}  // namespace

const LayerKind gelu_kind{.name = "gelu", .make = make_gelu};

}  // namespace tiny::detail
