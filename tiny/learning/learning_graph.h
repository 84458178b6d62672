// A frozen model at work on its own weights. The constructor and `describe` are in learner.cpp.
// The rest is step.cpp, which has no float, and is compiled without it as a check.
#pragma once

#include <deque>
#include <functional>

#include "plan.h"
#include "reads.h"

namespace tiny::detail {

class LearningGraph {
 public:
  explicit LearningGraph(FrozenModel model);

  // What a batch should give: a class for each sample, or else its output codes.
  struct Goal {
    std::span<const int> labels = {};
    const uint8_t* targets = nullptr;
  };
  // Forward, backward and update. Codes are in N, C, H, W order, and the rate is in millionths.
  void step(int batch, const uint8_t* input, Goal goal, uint32_t rate);

  // Of the last step, before its update.
  std::span<const uint8_t> output() const { return {output_.data(), size_t(output_.size())}; }
  int answer(int sample) const;  // the class

  ModelDescription describe() const;

  // What one hop keeps. Gradients have their channels innermost.
  struct HopState {
    const Hop& hop;
    std::vector<int16_t> slopes;                             // spelt out
    IntegerGradient sloped = {};                             // for the layer's accumulators
    std::optional<ProductGradients<uint8_t>> products = {};  // if it passes a gradient on
    std::optional<LearningWeights> weights = {};             // if it learns
    Reads reads = {},
          other_reads = {};  // if it is no product: of this input, and of a second factor
  };
  const std::deque<HopState>& hops() const { return hops_; }
  const IntegerGradient& gradient(int link) const { return gradients_[link]; }  // for its output
  // Is shown a hop's gradient for its input, times 2^exponent, before that is narrowed.
  std::function<void(const Hop&, const Buffer<int32_t>& sums, int exponent)> watch_input_sums;
  const IntegerOp& op(int link) const { return own_ops_[link] ? *own_ops_[link] : graph.op(link); }
  const QuantizedWeights& weights(int link) const {
    return op(link).as<ProductOp>()->product->weights;
  }

  const FrozenModel start;  // which has the grids, and the layers that do not learn
  const FrozenGraph& graph;
  const LearningPlan plan;
  int64_t steps;

 private:
  void find_errors(Goal goal);
  void go_back(HopState& state, Pace rate);
  void spread(const HopState& state, const IntegerGradient& gradient);
  void go_back_through(const ProductOp& op, HopState& state, Pace rate);
  uint32_t key(uint32_t layer, Draw draw) const {
    return rounding_key(static_cast<uint32_t>(steps), layer, draw);
  }
  const uint8_t* codes(int link) const { return buffers_.codes[link].data(); }
  Dims dims(int link) const { return batch_of(batch_, graph.wiring[link].shape); }

  std::vector<std::unique_ptr<ProductOp>> own_ops_;  // for each link: a copy, if it learns
  std::deque<HopState> hops_;
  std::vector<int16_t> loss_slopes_;

  int batch_ = 0;
  FrozenBuffers buffers_;
  Buffer<uint8_t> output_, rows_in_, rows_out_;
  std::vector<IntegerGradient> gradients_;  // for each link's output
  IntegerGradient share_;                   // one reader's part of such a gradient
  Buffer<int32_t> sums_;                    // on their way to being narrowed
};

}  // namespace tiny::detail
