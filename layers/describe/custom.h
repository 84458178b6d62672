// A layer defined in your own program. examples/custom_layer.cpp shows one.
#pragma once

#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "../../kernels/base/random.h"
#include "option_reader.h"
#include "parameter.h"
#include "precision.h"

namespace tiny {

// Derive your layer from this class. Its functions always get real values in N, C, H, W order, even
// if the network computes in int8.
class CustomLayer {
 public:
  virtual ~CustomLayer() = default;

  // Called once, with the shape of one input sample. Set the size of each parameter's value here,
  // and return the shape of one output sample.
  virtual Shape connect(Shape input) { return input; }
  // Set the first values of the parameters here. This is not needed if they come from a file.
  virtual void initialize(Random& /*random*/) {}
  // Called once, after connect. Return pointers to members of your layer, each with a different
  // name, such as "slope". The network puts the layer's name before that name, and sets the size of
  // the gradient.
  virtual std::vector<Parameter*> parameters() { return {}; }

  // Return the output for a batch.
  virtual Tensor forward(const Tensor& input, Mode mode) = 0;
  // Add to the gradient of each parameter, and return the gradient for `input`.
  virtual Tensor backward(const Tensor& input, const Tensor& output_gradient) = 0;

  // Return true if the layer applies the same function to each value separately. Such a layer can
  // be frozen, because it becomes a lookup table.
  virtual bool is_elementwise() const { return false; }
};

using CustomLayerFactory = std::unique_ptr<CustomLayer> (*)(OptionReader& options);

// Registers your layer under the name `kind`. Network::add, network files and model files can then
// use it. If a built-in kind has the same name, your layer replaces it from now on.
void register_layer(const std::string& kind, CustomLayerFactory factory);

// The same for a class whose constructor takes an OptionReader&, or takes no arguments.
template <class YourLayer>
void register_layer(const std::string& kind) {
  register_layer(kind, []([[maybe_unused]] OptionReader& options) -> std::unique_ptr<CustomLayer> {
    if constexpr (std::is_constructible_v<YourLayer, OptionReader&>) {
      return std::make_unique<YourLayer>(options);
    } else {
      return std::make_unique<YourLayer>();
    }
  });
}

}  // namespace tiny
