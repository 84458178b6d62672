// Chooses between the reference and the tuned kernels.
#include "../tiled/kernel.h"
#include "../tiled/matrix_vector.h"
#include "../tiled/planners.h"
#include "../tiled/saturating_pairs.h"
#include "reference_kernels.h"

namespace tiny::detail {
namespace {

using CodeKernel = std::unique_ptr<WeightedSums<uint8_t>>;

// For a frozen layer whose best kernel depends on the size of the batch.
class ByBatch final : public WeightedSums<uint8_t> {
 public:
  ByBatch(CodeKernel small, CodeKernel large, int least_large)
      : small_(std::move(small)), large_(std::move(large)), least_large_(least_large) {}

  void set_weights(const QuantizedTensor& weights, bool is_final) override {
    small_->set_weights(weights, is_final);
    large_->set_weights(weights, is_final);
  }
  void run(int batch, Images<uint8_t> source, Sink sink, Scratch& scratch) const override {
    (batch < least_large_ ? small_ : large_)->run(batch, source, sink, scratch);
  }
  bool is_wide() const override { return false; }
  std::string name() const override {
    return small_->name() + "; from batch " + std::to_string(least_large_) + ", " + large_->name();
  }

 private:
  CodeKernel small_, large_;
  int least_large_;
};

// For an instruction set that multiplies quads exactly, and symmetric weights.
CodeKernel plan_with_quads(const Convolution& conv, Direction direction, Changes changes,
                           const Isa& isa) {
  using namespace tiled;
  // On ARM, pairs take four times as long as quads, so Winograd's method cannot win.
  const int from = isa.signed_quads ? 0 : winograd_beats_quads_from(conv, direction);
  constexpr int usual_batch = 4;  // or larger
  if (from == 1 || (from > 0 && from <= usual_batch && changes == Changes::each_batch)) {
    return plan_winograd(conv, direction, true, isa);
  }
  CodeKernel direct = plan_direct<Quads>(conv, direction, isa);
  if (from == 0 || from > usual_batch || changes != Changes::never) return direct;
  return std::make_unique<ByBatch>(std::move(direct), plan_winograd(conv, direction, true, isa),
                                   from);
}

}  // namespace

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
    const bool symmetric = is_symmetric(weights);
    if (conv.is_depthwise()) {
      const bool has_own_kernel = isa.depthwise_pairs && direction == Direction::forward &&
                                  depth_of(conv, direction) <= narrow_depth;
      return has_own_kernel ? plan_depthwise(conv, symmetric, isa)
                            : plan_direct<PixelPairs>(conv, direction, isa);
    }
    const bool suits_quads = symmetric && depth_of(conv, direction) <= narrow_depth;
    if (suits_quads && changes == Changes::each_sample && conv.is_dense()) {
      return plan_matrix_vector(conv, direction);
    }
    if (suits_quads && isa.quads) return plan_with_quads(conv, direction, changes, isa);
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
    if (suits_winograd_weight_gradient(conv, isa)) return plan_winograd_weight_gradient(conv, isa);
    return isa.quads && conv.groups == 1 ? plan_weight_gradient<Quads>(conv, isa)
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
