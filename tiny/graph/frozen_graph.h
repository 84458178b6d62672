// A FrozenModel at work: a list of integer steps.
#pragma once

#include "../../kernels/ops/elementwise.h"
#include "../../layers/integer/product.h"
#include "frozen.h"
#include "wiring.h"

namespace tiny::detail {

class FrozenGraph;

struct FrozenStep {
  OpPointer op;
  // The layer of the trainable network whose output this is: the last one folded or fused in.
  std::string stands_for;
  bool trainable = true;  // false if it is held fixed while the model learns

  // In x * f(x), the codes of both factors depend on x alone, so the product is one table of x. A
  // run then uses that table, and skips the layer f.
  std::optional<Table> joined = {};
  int joined_input = 0;
  bool is_skipped = false;
};

struct FrozenBuffers {
  std::vector<Buffer<uint8_t>> codes;  // for each link, channels innermost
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
  // One link's part in that run, once its inputs are in `buffers`.
  void run_joined(int index, int batch, FrozenBuffers& buffers) const;
  // A link's codes in the last run, in C, H, W order. Those of a skipped link are worked out now.
  void read_codes(int index, const FrozenBuffers& buffers, uint8_t* codes) const;
  // One link by itself, with nothing joined or skipped. The second form runs `op` in its place.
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

 private:
  void add(const LayerDescription& layer);
  void join_tables();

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
