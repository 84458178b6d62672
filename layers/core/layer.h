// The base class of the built-in layers. docs/architecture.md shows how to add a layer.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "../../kernels/base/fail.h"
#include "../../kernels/base/geometry.h"
#include "../../kernels/base/random.h"
#include "../../kernels/ops/merging.h"
#include "../describe/parameter.h"
#include "../describe/registry.h"
#include "../integer/op.h"
#include "range_observer.h"

namespace tiny::detail {

// A layer's inputs, which the graph has converted to its arithmetic: codes in int8, and otherwise
// floats.
using Inputs = std::span<const Activations* const>;

// The gradients around one layer. They are floats in every arithmetic, channels innermost.
struct Gradients {
  std::span<float* const> inputs;  // the layer writes these; null if one is not needed

  // The gradient for the output, which is 0 wherever the forward pass clipped that output.
  const float* output() const {
    apply_clip_mask(unmasked, size, clip_mask);
    return unmasked;
  }

  // For a kind with `backward_in_place`: the first input's gradient, which now holds `unmasked`.
  float* in_place() const {
    if (inputs[0] != unmasked) std::copy_n(unmasked, size, inputs[0]);
    return inputs[0];
  }

  // The parts of output(). A kernel that applies the mask while it reads saves one pass.
  float* unmasked;
  const uint8_t* clip_mask;
  int64_t size;
  // Only for a linear layer in int8. If this is set, `unmasked` is the gradient for the output of
  // the next layer, a max pool. The linear layer then does that pool's backward pass too
  // (kernels/linear/unpooling.h).
  const uint8_t* winners = nullptr;
  // If this is set, a layer may leave its last pass for `finish_gradient`.
  bool may_defer = false;
  // The rest is only for a linear layer too.
  const JoinedPass* finish = nullptr;  // calls the next layer's `finish_gradient`
  bool adds = false;         // inputs[0] already holds a gradient, which the layer adds to
  bool keeps_codes = true;   // whether the gradient's codes are still wanted after the pass
  bool counts_lost = false;  // see GradientCodes::lost
};

using OpPointer = std::unique_ptr<IntegerOp>;

class Layer {
 public:
  // One of the layer's tensors. The network allocates them, once it has checked all their sizes.
  struct Slot {
    std::string name;
    Dims dims;
    Parameter* tensor;
    bool is_list = true;     // saved with one dimension, as a bias is
    bool is_learned = true;  // false for batch norm's statistics
  };

  Layer() = default;
  Layer(const Layer&) = delete;
  virtual ~Layer() = default;

  // Checks input_shapes, lists the slots, and returns the output's shape. It may rewrite an option
  // into the form in which it is stored.
  virtual Shape connect(Options&) { return input_shapes[0]; }
  virtual void initialize(Random&) {}  // gives the slots their first values

  // output.dims is already set.
  virtual void forward(Inputs inputs, Activations& output, const Context& context) = 0;
  virtual void backward(Inputs inputs, const Activations& output, Gradients gradients,
                        const Context& context) = 0;

  // A max pool on codes returns where each maximum was, if a linear layer can do its backward pass.
  virtual const uint8_t* winners() const { return nullptr; }

  // Whether `backward` heeds the Gradients' `winners`, `finish` and `adds`.
  virtual bool joins_backward() const { return false; }

  // Completes a run of the input's gradient, after a backward pass with `may_defer`. A linear layer
  // calls it just before it reads the run, so the values are written and read in one pass.
  virtual void finish_gradient(int64_t /*first*/, int /*count*/) const {}

  // Replaces the weights with the values that the arithmetic weight_only computes with.
  virtual void round_weights(const Precision&) {}

  // Freezing has two steps. `freeze` changes the layer's description, for example by quantizing its
  // weights. A model file stores that description. `integer_form` then makes the op that runs it.
  virtual void freeze(LayerDescription&, const Grids&, const Precision&) const {}
  virtual OpPointer integer_form(const Grids& grids, const Arrays& arrays) const = 0;

  // A range that holds the output for any input on these grids. Empty if it is too wide to be used.
  virtual std::optional<Range> possible_range(std::span<const Quantization>) const { return {}; }

  std::vector<Shape> input_shapes;
  Shape output_shape;
  std::vector<Slot> slots;
  int64_t multiplies = 0;  // for one sample, forward
  RangeObserver observer;  // of its output

 protected:
  // For `integer_form`: makes an op from this layer's shapes, these grids and any more arguments.
  template <class Op, class... More>
  std::unique_ptr<Op> make_op(const Grids& grids, More&&... more) const {
    return std::make_unique<Op>(OpEnds{input_shapes, output_shape, grids},
                                std::forward<More>(more)...);
  }
};

// Reads the array "table", which must be the only array.
Table read_table(const Arrays& arrays);

// The inputs' codes, as an IntegerOp takes them.
struct InputCodes {
  std::array<const uint8_t*, max_merged> all{};
  std::span<const uint8_t* const> list;

  explicit InputCodes(Inputs inputs) : list(all.data(), inputs.size()) {
    for (size_t i = 0; i < inputs.size(); ++i) all[i] = inputs[i]->codes.data();
  }
};

}  // namespace tiny::detail
