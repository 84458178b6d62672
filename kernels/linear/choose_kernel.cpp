// Chooses between the reference and the tuned kernels.
#include "../tiled/kernel.h"
#include "../tiled/matrix_vector.h"
#include "../tiled/planners.h"
#include "../tiled/saturating_pairs.h"
#include "reference_kernels.h"

namespace tiny::detail {

bool is_symmetric(const QuantizedTensor& weights) {
  return weights.type == CodeType::int8 &&
         std::all_of(weights.grids.begin(), weights.grids.end(),
                     [](const Quantization& grid) { return grid.zero_point == 0; });
}

template <class Value>
std::unique_ptr<WeightedSums<Value>> WeightedSums<Value>::plan(
    const Convolution& conv, Direction direction, [[maybe_unused]] const Weights<Value>& weights,
    [[maybe_unused]] Changes changes) {
  using namespace tiled;
  const Isa& isa = current_isa();
  if (isa.is_reference()) return std::make_unique<reference::EverySum<Value>>(conv, direction);
  if constexpr (std::is_same_v<Value, float>) {
    return plan_direct<tiled::Floats>(conv, direction, isa);
  } else {
    if (conv.is_depthwise()) {
      const bool has_own_kernel = isa.depthwise && direction == Direction::forward &&
                                  depth_of(conv, direction) <= narrow_depth;
      return has_own_kernel ? plan_depthwise(conv, isa)
                            : plan_direct<PixelPairs>(conv, direction, isa);
    }
    const bool symmetric = is_symmetric(weights);
    const bool suits_quads = symmetric && depth_of(conv, direction) <= narrow_depth;
    if (suits_quads && changes == Changes::each_sample && conv.is_dense()) {
      return plan_matrix_vector(conv, direction);
    }
    if (suits_quads && isa.quads) return plan_direct<Quads>(conv, direction, isa);
    if (suits_winograd(conv, direction)) return plan_winograd(conv, direction, symmetric, isa);
    if (suits_quads && isa.saturating_quads && changes == Changes::never &&
        has_few_unsafe_pairs(weights, isa.lanes)) {
      return plan_direct<SaturatingQuads>(conv, direction, isa);
    }
    return plan_direct<Pairs>(conv, direction, isa);
  }
}

template <class Value>
std::unique_ptr<WeightGradient<Value>> WeightGradient<Value>::plan(const Convolution& conv) {
  const Isa& isa = current_isa();
  if (isa.is_reference()) return std::make_unique<reference::EveryWeightGradient<Value>>(conv);
  using namespace tiled;
  if constexpr (std::is_same_v<Value, float>) {
    return plan_weight_gradient<tiled::Floats>(conv, isa);
  } else {
    return suits_winograd_weight_gradient(conv) ? plan_winograd_weight_gradient(conv, isa)
                                                : plan_weight_gradient<Pairs>(conv, isa);
  }
}

Sparse<WeightedSums<uint8_t>> sparse_input_gradient(const Convolution& conv) {
  if (current_isa().is_reference() || !tiled::suits_sparse(conv) || conv.transposed ||
      depth_of(conv, Direction::backward) > narrow_depth) {
    return {};
  }
  return tiled::plan_sparse_input_gradient(conv, current_isa());
}

Sparse<WeightGradient<uint8_t>> sparse_weight_gradient(const Convolution& conv) {
  if (current_isa().is_reference() || !tiled::suits_sparse(conv)) return {};
  return tiled::plan_sparse_weight_gradient(conv, current_isa());
}

template class WeightedSums<float>;
template class WeightedSums<uint8_t>;
template class WeightGradient<float>;
template class WeightGradient<uint8_t>;

}  // namespace tiny::detail
