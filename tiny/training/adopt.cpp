#include "adopt.h"

#include <algorithm>
#include <cmath>

#include "../../kernels/base/fail.h"
#include "../../layers/describe/registry.h"
#include "../graph/graph.h"
#include "../model/inputs.h"
#include "fingerprint.h"
#include "preparation.h"

namespace tiny::detail {
namespace {

// Above 2^24, neighbouring floats are 2 or more apart. A table's reader avoids this by subtracting
// an offset before it makes floats. But the numbers of an array have already lost their last
// digits, so the user must be told.
void check_digits(const Dataset& data) {
  const Tensor& inputs = data.inputs();
  for (int c = 0; data.shape().pixels() == 1 && c < inputs.dims().c && !inputs.empty(); ++c) {
    float low = inputs(0, c), high = low;
    for (int n = 1; n < data.size() && std::abs(low) > 1 << 24; ++n) {
      low = std::min(low, inputs(n, c));
      high = std::max(high, inputs(n, c));
    }
    if (low == high || std::abs(low) < 131072 * (high - low)) continue;
    fail(
        "a float has too few digits to tell the values of input {} apart; subtract {:.0f} from "
        "them",
        c + 1, low);
  }
}

bool are_undivided_pixels(const Dataset& data) {
  const Tensor& values = data.inputs();
  if (!is_picture(data.shape()) || data.shape().size() < least_picture || values.empty())
    return false;
  const auto [low, high] = std::minmax_element(values.begin(), values.end());
  return *low >= 0 && *high > 64 && *high <= 255;
}

void adopt_features(Recipe& recipe, const std::optional<SoundFeatures>& features) {
  if (!features) return;
  SoundFeatures own = recipe.sound.value_or(*features);
  own.stride = features->stride;
  if (own != *features) {
    fail({"the network and the data have different sound features; load the data with ",
          Option{"model", {"network.info()"}}});
  }
  recipe.sound = own;
}

}  // namespace

// The seed decides the first weights. So drawing them again shows whether they have changed.
bool is_fresh(const Network& network) {
  if (graph_of(network).step > 0) return false;
  const ModelDescription model = network.describe();
  ModelDescription bare = model;
  for (LayerDescription& layer : bare.layers) layer.arrays.clear();
  const ModelDescription drawn = Network(bare).describe();
  for (size_t i = 0; i < model.layers.size(); ++i) {
    if (!find_built_in(model.layers[i].kind)) continue;  // its weights may not depend on the seed
    for (const auto& [name, array] : drawn.layers[i].arrays) {
      if (model.layers[i].arrays.at(name) != array) return false;
    }
  }
  return true;
}

bool gets_scaling(const Network& network, ScalingRule rule) {
  if (network.info().task == Task::generate) return false;
  return rule == ScalingRule::standard || (rule == ScalingRule::automatic && is_fresh(network));
}

InputKind input_kind_of(const Data& data) {
  if (data.recipe.split || data.recipe.kind == InputKind::text) return data.recipe.kind;
  return data.train.pixels().empty() ? kind_of_reals(data.train.inputs(), data.train.shape())
                                     : InputKind::pixels;
}

void adopt_recipe(ModelInfo& info, Shape input, const Data& data, uint64_t seed) {
  const bool is_text = info.task == Task::generate;
  if ((info.task == Task::classify || is_text) && info.classes.empty()) info.classes = data.classes;
  if (info.task == Task::segment) {
    if (!data.classes.empty()) info.classes = data.classes;
    info.prepare = Preparation::resize;  // the mask must fit the picture
  }
  if (info.columns.empty()) info.columns = data.columns;
  if (info.prepare == Preparation::automatic) info.prepare = detect_preparation(data.train);

  // Only load_data sets the split. For samples that a program has made, the model keeps its table.
  Recipe& recipe = info.recipe;
  if (data.recipe.split) {
    recipe.table = data.recipe.table;
    recipe.fill = data.recipe.fill;
    recipe.missing = data.recipe.missing;
    recipe.patterns = data.recipe.patterns;
    recipe.windows = data.recipe.windows;
    recipe.learns_only_normal = data.recipe.learns_only_normal;
    adopt_features(recipe, data.recipe.sound);
    recipe.resized_from = data.recipe.resized_from;
    // If the data has its own test split, the model keeps its rule for splitting other files.
    if (!data.places.empty() || (is_text && data.recipe.split->share > 0))
      recipe.split = data.recipe.split;
  }
  recipe.kind = input_kind_of(data);
  if (info.task == Task::classify || info.task == Task::segment) recipe.output = {};
  if (!recipe.split) recipe.split = {.seed = seed};
  // If a new model is trained on floats from 0 to 255, it must not divide bytes or picture files
  // later either.
  if (!recipe.trained_on && info.pixel_divisor == 255 && are_undivided_pixels(data.train)) {
    info.pixel_divisor = 1;
  }
  if (!recipe.trained_on) recipe.trained_on.emplace();
  remember_samples(data.train, *recipe.trained_on);
  check_recipe(recipe, input);
}

void adopt_scaling(Network& network, const Dataset& train, ScalingRule rule) {
  check_digits(train);
  learn_scaling(network, train, rule == ScalingRule::standard);
}

}  // namespace tiny::detail
