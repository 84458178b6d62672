#include "../kernels/ops/exponentials.h"
#include "core/elementwise_layer.h"

namespace tiny::detail {
namespace {

// y = 1 / (1 + e^-x), and its slope is y * (1 - y).
struct SigmoidLoops {
  static void for_values(const float* x, int64_t count, const auto& use) {
    for_powers(
        count, [&](int64_t i) { return -x[i]; },
        [&](int64_t i, double power) { use(i, 1 / (1 + power)); });
  }

  static void values(const float* x, int64_t count, float* result) {
    for_values(x, count, [&](int64_t i, double y) { result[i] = static_cast<float>(y); });
  }
  static void gradients(const float* x, const float* given, int64_t count, float* result) {
    for_values(x, count, [&](int64_t i, double y) {
      result[i] = given[i] * static_cast<float>(y * (1 - y));
    });
  }
};

std::unique_ptr<Layer> make_sigmoid(OptionReader&) {
  return std::make_unique<ElementwiseLayer<SigmoidLoops>>(SigmoidLoops{});
}

}  // namespace

const LayerKind sigmoid_kind{.name = "sigmoid", .make = make_sigmoid, .gives = Gives::probability};

}  // namespace tiny::detail
