#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "../../kernels/quantize/quantization.h"
#include "../../layers/describe/parameter.h"
#include "../../layers/describe/precision.h"
#include "../model/model.h"

namespace tiny {

class Network;

namespace detail {
class Graph;
Graph& graph_of(Network& network);
const Graph& graph_of(const Network& network);
}  // namespace detail

// A trainable model: a list of named layers, in the order in which they run. Only one thread may
// use a Network at a time.
class Network {
 public:
  // Makes a network with no layers, for samples of the shape `input`. The seed decides the first
  // weights, dropout and the rounding of gradients.
  explicit Network(Shape input, const Precision& precision = {}, uint64_t seed = 1);
  // Makes a network from a description. Layers without arrays get random weights, which the option
  // "seed" decides. (This is a template only so that Network({1, 28, 28}) is not ambiguous, and
  // calls the constructor above.)
  template <class = void>
  explicit Network(const ModelDescription& description);
  Network(const Network& other);  // copies weights, ranges and settings, but not gradients
  Network(Network&& other) noexcept;
  Network& operator=(Network other) noexcept;
  ~Network();

  // Appends a layer and returns its name. The layer reads the output of the layer before it, unless
  // `inputs` names other layers. If its options or its input shapes are wrong, this throws and
  // leaves the network unchanged.
  std::string add(LayerDescription layer, std::string name = {},
                  std::vector<std::string> inputs = {});

  // Runs a batch of any size through the layers. The input and the output are in the user's units,
  // because the network applies the recipe's scaling itself. In Mode::train, NaN or infinity in any
  // layer throws Divergence. The second form reuses the memory of `output`.
  Tensor forward(const Tensor& input, Mode mode = Mode::evaluate);
  void forward(const Tensor& input, Mode mode, Tensor& output);

  // Adds to the gradient of each parameter. `gradient` is the gradient of the loss for the output
  // of the last forward(..., Mode::train), in the user's units. The second form also computes the
  // gradient for the network's input.
  void backward(const Tensor& gradient);
  void backward(const Tensor& gradient, Tensor& input_gradient);

  // The parameters of all layers that are not held fixed. The list is valid until you call add or
  // set_trainable.
  std::span<Parameter* const> parameters();
  // Finds a parameter or a statistic by name, such as "conv1.weight" or "batchnorm1.mean". You may
  // change its values, but not its size or its name.
  Parameter& parameter(std::string_view name);
  const Parameter& parameter(std::string_view name) const;
  void clear_gradients();

  // With `false`, the layer is held fixed: training changes neither its weights nor its batch-norm
  // statistics. The name "all-but-last" stands for all layers before the last layer with weights.
  void set_trainable(std::string_view layer, bool trainable);

  const Precision& precision() const;
  // Replaces all settings. A member that you leave out gets its default, not its current value.
  void set_precision(const Precision& precision);
  void set_arithmetic(Arithmetic arithmetic);
  // Sets the arithmetic of one layer. With std::nullopt, the layer uses the network's again.
  void set_arithmetic(std::string_view layer, std::optional<Arithmetic> arithmetic);

  // Returns the real values that a layer gave in the last forward pass, or the input for the name
  // "input". These values, and the ranges below, are in the layers' units: the recipe's scaling has
  // been applied. If a ReLU is fused into the layer, the values are those after the ReLU.
  Tensor values(std::string_view layer) const;

  // The range that evaluation and freezing use for a layer's output, or for "input". A network has
  // no ranges until it has been trained or calibrated. Some layers, such as max pooling or a fused
  // ReLU, keep the range of their input. range_owners lists the layers that have their own range.
  std::optional<Range> range(std::string_view layer) const;
  void set_range(std::string_view layer, Range range);
  std::vector<std::string> range_owners() const;

  Shape input_shape() const;
  Shape output_shape() const;
  ModelInfo& info();  // set the task here before you train a model that is not a classifier
  const ModelInfo& info() const;
  std::vector<LayerSummary> layers() const;
  ModelDescription describe() const;  // the layers, settings and weights as plain data

 private:
  friend detail::Graph& detail::graph_of(Network& network);
  friend const detail::Graph& detail::graph_of(const Network& network);

  std::unique_ptr<detail::Graph> graph_;
};

}  // namespace tiny
