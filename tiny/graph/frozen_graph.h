// A FrozenModel at work: a list of integer steps.
#pragma once

#include "../../kernels/ops/elementwise.h"
#include "../../layers/integer/product.h"
#include "frozen.h"
#include "frozen_plan.h"
#include "wiring.h"

namespace tiny::detail {

class FrozenGraph;

struct FrozenStep {
  OpPointer op;
  // The layer of the trainable network whose output this is: the last one folded or fused in.
  std::string stands_for;
  bool trainable = true;  // false if it is held fixed while the model learns
};

struct FrozenBuffers {
  std::vector<Buffer<uint8_t>> codes;  // for each link, channels innermost
  std::vector<Buffer<uint8_t>> slots;  // for a FrozenPlan, which keeps only the input in `codes`
  bool keeps_every_layer = false;      // is set when a layer's codes are first asked for
  Buffer<uint8_t> planar;
  Tensor scaled;  // the input, on its way to codes
  Scratch scratch, spare;
  // Of the last run.
  const FrozenGraph* graph = nullptr;
  int batch = 0;
};

class FrozenGraph {
 public:
  explicit FrozenGraph(const ModelDescription& model);

  // Both in N, C, H, W order. They may be the same memory.
  void run(int batch, const uint8_t* input, uint8_t* output, FrozenBuffers& buffers) const;
  // A link's codes in the last run, with the channels innermost. If that run has not kept them, it
  // is repeated, and later runs on these buffers keep the codes of every link.
  const Buffer<uint8_t>& codes(int index, FrozenBuffers& buffers) const;
  // One link by itself, from and to buffers.codes. The second form runs `op` in its place.
  void run_step(int index, int batch, FrozenBuffers& buffers) const;
  void run_step(int index, const IntegerOp& op, int batch, FrozenBuffers& buffers) const;

  // Link 0 is the input, which has a grid but no step.
  const FrozenStep& step(int index) const { return steps_[index - 1]; }
  const IntegerOp& op(int index) const { return *step(index).op; }
  const Quantization& grid(int index) const { return index == 0 ? input_ : op(index).grids.output; }
  // Null unless the link is a convolution, a deconvolution or a fully connected layer.
  const ProductOp* product(int index) const {
    return index == 0 ? nullptr : op(index).as<ProductOp>();
  }
  const QuantizedWeights& weights(int index) const { return product(index)->product->weights; }

  Wiring wiring;
  ModelInfo info;
  ModelDescription description;  // with every option that matters spelt out
  // The scaling that lies outside the layers, so that the first or the last grid is over scaled
  // values. Empty where there is none, or where it is folded in (with_scaling_folded).
  Scaling outer_input, outer_output;
  int scaled_input = 0, scaled_output = 0;  // the links that do the scaling, if it is folded in
  bool rounds_input_away = false;           // from zero, at a half, as TensorFlow Lite does
  int64_t steps_learned = 0;                // in integers
  const Isa& isa = current_isa();
  FrozenPlan plan;

 private:
  void add(const LayerDescription& layer);

  Quantization input_;
  std::vector<FrozenStep> steps_;
};

// A grid as the options "scale", "zero_point", "min_code" and "max_code": a frozen layer's output,
// or a frozen model's input.
void write_grid(const Quantization& grid, Options& options);

// Pixels keep one grid, so that a camera's byte is its own code. Their scaling becomes a layer of
// the model, which works in integers like the rest. A model of measurements is returned as it is.
FrozenModel with_scaling_folded(const FrozenModel& model);

}  // namespace tiny::detail
