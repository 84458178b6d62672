// GELU is costly to compute in float, so it has tuned loops. kernels/ops/gelu.h has the formula.
#include "../kernels/ops/gelu.h"

#include "core/elementwise_layer.h"
#include "describe/names.h"

namespace tiny::detail {
namespace {

std::unique_ptr<Layer> make_gelu(OptionReader& options) {
  const bool uses_tanh = options.choice("approximate", words("none", "tanh")) == 1;
  return std::make_unique<ElementwiseLayer<GeluLoops>>(GeluLoops{uses_tanh});
}

}  // namespace

const LayerKind gelu_kind{.name = "gelu", .make = make_gelu};

}  // namespace tiny::detail
