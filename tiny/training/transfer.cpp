#include "transfer.h"

#include <algorithm>
#include <cmath>

#include "../../kernels/base/format.h"
#include "../graph/graph.h"
#include "../model/inputs.h"
#include "../model/text.h"
#include "adopt.h"
#include "check.h"
#include "fitting.h"
#include "preparation.h"

namespace tiny::detail {
namespace {

double root_mean_square(const Tensor& values) {
  double squares = 0;
  for (const float value : values) squares += double{value} * value;
  return std::sqrt(squares / static_cast<double>(values.size()));
}

}  // namespace

bool is_transfer(const Network& network, const Data& data) {
  const ModelInfo& info = network.info();
  const Shape input = network.input_shape();
  if (info.task != Task::classify || data.train.labels().empty() || data.recipe.sound ||
      wiring_of(network).size() < 2 || std::min(input.height, input.width) < least_side) {
    return false;
  }
  // Pictures that a program has made into floats may have any range, so three channels also count.
  if (input_kind_of(data) == InputKind::measurements && input.channels != 3) return false;
  const auto has_learned = [] { return true; };  // is_fresh is slow, so it is asked last
  const bool has_new_classes =
      (info.classes.empty() && !data.classes.empty()) ||
      outputs_for_new_last_layer(info, answer_shape(network).size(), has_learned, data) > 0;
  return has_new_classes && !is_fresh(network) &&
         detect_preparation(data.train) != Preparation::digits;
}

void shrink_last_layer(Network& network) {
  const Wiring& wiring = wiring_of(network);
  for (float& weight : network.parameter(wiring[wiring.last_linear()].name + ".weight").value)
    weight *= 0.01F;
}

// In a published model, the weights of one layer can be a hundred times smaller than those of
// another, because batch norm was folded into them. One rate for all would destroy the small ones.
void find_relative_rates(const Network& network, std::vector<double>& factors) {
  constexpr double least = 0.001;  // so that a parameter that is all zeros can still learn
  const Graph& graph = graph_of(network);
  const int last = graph.wiring.last_linear();
  factors.clear();
  for (int i = 1; i < graph.wiring.size(); ++i) {
    for (const Layer::Slot& slot : graph.wiring[i].layer->slots) {
      if (!slot.is_learned || !graph.nodes[i].trainable) continue;
      factors.push_back(i >= last ? 1 : std::max(least, root_mean_square(slot.tensor->value)));
    }
  }
}

Message transfer_in_words(const TrainOptions& options) {
  const Augmentation& how = options.augmentation;
  const std::string words = fmt::format(
      "a trained model learns new classes, so this is transfer learning, with {}, batches of {}, a "
      "{}learning rate of {:g} and {} crops",
      counted(options.epochs, "epoch"), options.batch_size,
      options.relative_rates ? "relative " : "", options.optimizer.learning_rate(),
      how.crop < 1 ? "random" : "no");
  if (how.flip) return words;
  return {words, ". If a mirror does not change a picture's class, add ", Option{"flip"}};
}

}  // namespace tiny::detail
