// The constants with which a frozen model learns. They follow from its grids, so float is needed
// once, here, and never in a step. The library runs a plan, and the C exporter writes it out.
#pragma once

#include "../../kernels/linear/learning_weights.h"
#include "../graph/frozen_graph.h"

namespace tiny::detail {

// So many products of a gradient and a code, 127 * 255, fit what IntegerGradient narrows.
inline constexpr int most_terms = 1 << 16;
inline constexpr Clamp no_ends{0, -1, 256, false};

// A loss's gradient is an error for each of some codes, times that code's slope.
struct IntegerLoss {
  enum class Kind {
    softmax,  // error = probability - (1 for the label), from table[distance under the largest]
    sigmoid,  // the same for the second of two classes, whose probability is table[code]
    squares,  // error = code - the target's code
  };
  // Probabilities are in 2^-15, and their errors are rounded to 2^-7. So a sample that is right by
  // a wide margin mostly has no gradient at all, and costs no backward pass.
  static constexpr int probability_bits = 15, dropped_bits = 8;

  Kind kind = Kind::squares;
  int link = 0;  // whose codes it reads: a last softmax or sigmoid is a part of the loss
  std::array<uint16_t, 256> table{};
  int most_for_first_class = 0;  // with a sigmoid: the highest output code that names class 0
  Slopes slopes;
};

// The gradient's way from a layer's output to one of its inputs.
struct Hop {
  int link = 0, input = 0;
  bool passes_on = false;             // a layer that learns lies before that input
  std::optional<Slopes> slopes = {};  // none where the layer only moves codes
  Clamp ends = {};                    // of the output
  std::optional<Paces> paces = {};    // if the layer learns
  Derivative::Route route = {};       // to the input, unless the layer is a ProductOp

  uint32_t number() const { return link * max_merged + input; }  // for its random numbers
};

struct LearningPlan {
  IntegerLoss loss;
  std::vector<Hop> hops;  // from the loss back to the first layer that learns
};

// Throws, with the reason, if the model cannot learn.
LearningPlan plan_learning(const FrozenGraph& graph);

// Whether a layer has weights that could learn. The recipe's scaling has some too, which must stay.
bool can_learn(const FrozenGraph& graph, int link);

// The model with just these layers held fixed.
FrozenModel with_fixed(const FrozenModel& model, const std::vector<std::string>& layers);
// With all but these held fixed.
FrozenModel with_learning(const FrozenModel& model, const std::vector<std::string>& layers);

// A layer's array "weight_low", or zeros.
std::vector<int8_t> low_bytes_of(const FrozenGraph& graph, int link);

// Puts a layer's learned weights into the model's description.
void write_learned(const QuantizedWeights& weights, std::vector<int8_t> low_bytes,
                   LayerDescription& layer);

// A learning rate as whole millionths. The second is for a user's: it throws if that does not fit.
uint32_t in_millionths(double rate);
uint32_t checked_millionths(double rate);
uint32_t usual_rate_for(const FrozenGraph& graph, int batch = 1);  // in millionths

}  // namespace tiny::detail
