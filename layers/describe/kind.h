// What the rest of the library needs to know about a kind of layer. Each kind states this at the
// end of its own file.
#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <string_view>

#include "../../kernels/quantize/quantization.h"
#include "option_reader.h"

namespace tiny::detail {

class Layer;

// What a layer's output values are.
enum class Gives {
  other,
  same_values,   // the input's values, in the same order
  some_values,   // some of the input's values, chosen or repeated
  averages,      // averages of the input's values
  any_value,     // unbounded values, because the layer learns a factor and an offset
  probability,   // each from 0 to 1
  distribution,  // probabilities that add up to 1 over the channels
};

struct LayerKind {
  std::string_view name;
  // Only reads the options. Checking them against the input is for Layer::connect.
  std::unique_ptr<Layer> (*make)(OptionReader& options) = nullptr;
  Gives gives = Gives::other;
  int most_inputs = 1;              // if this is over 1, the layer needs at least two inputs
  bool is_linear = false;           // multiplies codes by weights (linear.h)
  bool fuses_relu = false;          // can do the work of a ReLU that follows it
  std::optional<Range> clips = {};  // for a ReLU: it does nothing but clip to these bounds
  bool training_only = false;       // does nothing in evaluation, so freezing leaves it out
  bool always_float = false;        // whatever the network's arithmetic
  bool has_frozen_arrays = false;
  bool backward_in_place = false;  // an input's gradient may have the memory of the output's
  bool reads_tokens = false;  // reads the network's input as whole numbers, which are never rounded

  bool moves_values() const { return gives == Gives::same_values || gives == Gives::some_values; }
  // Whether the output keeps the input's grid. A plain ReLU does, as it only raises some codes.
  bool keeps_grid() const { return moves_values() || (clips && std::isinf(clips->max)); }
  bool gives_probabilities() const {
    return gives == Gives::probability || gives == Gives::distribution;
  }
  // Whether it only changes how an answer is shown: its shape, or logits into probabilities.
  bool only_presents() const { return gives_probabilities() || gives == Gives::same_values; }
};

// The usual `make`, for a class that is constructed from its options, or from nothing.
template <class YourLayer>
std::unique_ptr<Layer> make([[maybe_unused]] OptionReader& options) {
  if constexpr (std::is_constructible_v<YourLayer, OptionReader&>) {
    return std::make_unique<YourLayer>(options);
  } else {
    return std::make_unique<YourLayer>();
  }
}

}  // namespace tiny::detail
