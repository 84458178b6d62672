// A model while it is being imported. Several nodes often make one layer (MatMul, Add, Relu and
// QuantizeLinear), so a layer stays open to changes until the whole graph has been read.
#pragma once

#include "../../graph/wiring.h"
#include "graph.h"
#include "shuffle.h"

namespace tiny::detail::exchange {

// A tensor that depends on the model's input: a view of one layer's output.
struct Activation {
  int layer = 0;  // 0 is the input
  // The sizes as the graph sees them, batch first. A Reshape node changes only these sizes, and a
  // Transpose node changes only these sizes and `shuffle`. The values are really moved only when a
  // later layer needs them in that order, which an element-wise or fully connected layer never
  // does. So it costs nothing if a graph keeps its channels last and transposes around each
  // convolution.
  Ints dims = {};
  Type type = Type::float32;
  bool is_shared = false;   // another node reads these values, so the layer may not be changed
  bool is_on_grid = false;  // it has been through QuantizeLinear
  Shuffle shuffle = {};
  // Keras applies a Dense layer along the last axis by merging the other axes into the batch. Until
  // the graph undoes that, `dims` is N, rows, C, and the graph sees N * rows, C.
  bool is_in_rows = false;
  // A Squeeze has removed a batch axis of size 1. `dims` still has it, and the graph does not.
  bool lacks_batch = false;

  Ints graph_dims() const {
    if (lacks_batch) return without_batch(dims);
    return is_in_rows ? Ints{dims[0] * dims[1], dims[2]} : dims;
  }
};

struct DraftLayer {
  LayerDescription description = {};
  std::string node = {};  // for messages
  std::vector<int> inputs = {};
  Shape shape = {};
  const LayerKind* kind = nullptr;  // null for the input
  const Layer* layer = nullptr;

  // These are set only for a layer that has weights.
  Tensor weights = {};
  std::vector<double> bias = {};        // a float could not hold every int32
  std::vector<Step> weight_steps = {};  // one for each filter, if the weights came as codes
  Type weight_type = Type::int8;
  bool is_line = false;  // made by add_line: only a fixed factor and offset for each channel

  // These are set only in a quantized graph.
  std::optional<Quantization> grid = {};
  Requantizing requantizing = Requantizing::once;
  Range bounds = unbounded;  // a Relu or Clip that becomes the grid's clamp

  // Whether the layer only moves codes, so that its output has the same grid as its input.
  bool moves_codes() const { return kind && kind->moves_values() && !kind->training_only; }
};

class Draft {
 public:
  Draft(Shape input, bool quantized);

  // Checks and adds the layer. Returns its output with `rank` dimensions, including the batch.
  Activation add(LayerDescription layer, const std::vector<Activation>& inputs, size_t rank = 4);
  // Adds a layer that treats all values alike. Its output has the same dims and shuffle as its
  // input.
  Activation add_elementwise(LayerDescription layer, const Activation& input);
  // Adds a "line": a depthwise 1x1 convolution that does not learn. It starts as y = x, and later
  // nodes may give it a factor and an offset for each channel.
  Activation add_line(const Activation& input, Padding padding = 0);
  // Returns the same values without a shuffle, as the output of a layer that has this shape. The
  // default is the shape that the graph sees. It adds layers if they are needed.
  Activation shaped(const Activation& value, std::optional<Shape> shape = {});
  // Axis i of the result is axis order[i] of the value.
  Activation transposed(Activation value, const Ints& order);
  Activation with_axis_moved(const Activation& value, size_t from, size_t to);
  // Whether the value's last axis, and not its second, holds its layer's channels.
  bool has_channels_last(const Activation& value) const;

  DraftLayer& operator[](const Activation& value) { return layers_[value.layer]; }
  DraftLayer& grid_owner(const Activation& value);

  const std::vector<DraftLayer>& layers() const { return layers_; }
  ModelDescription describe(const Activation& output, Shape shape);

  const bool is_quantized;
  // These apply to the layers that are added next. If `name` is empty, a layer is named by its
  // kind.
  std::string node, name;
  Requantizing requantizing = Requantizing::once;

 private:
  Activation unshuffled(const Activation& value, std::optional<Shape> wanted = {});

  Wiring wiring_;  // made as for a frozen model, so that all its kinds are the built-in ones
  std::vector<DraftLayer> layers_;
  int convolutions_ = 0, lines_ = 0;
};

// N, C is C x 1 x 1, and N, C, L is C x L x 1.
Shape shape_of(const Ints& dims);

// Thrown where a quantized graph cannot be frozen. It is then read again, as a float model.
struct LeftInFloat {
  std::string node;
};

// Gives every layer its grid and its integer arrays (draft_freeze.cpp).
void freeze_layers(std::vector<DraftLayer>& layers);

}  // namespace tiny::detail::exchange
