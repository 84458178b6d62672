#include "adopt.h"

#include "../model/inputs.h"
#include "splits.h"

namespace tiny::detail {

void adopt_recipe(ModelInfo& info, Shape input, const Data& data) {
  if (info.task == Task::classify && info.classes.empty()) info.classes = data.classes;
  if (info.columns.empty()) info.columns = data.columns;

  Recipe recipe = data.recipe;
  if (!recipe.trained_on) {  // a program has made the samples
    recipe = info.recipe;
    recipe.kind = data.train.pixels().empty()
                      ? kind_of_reals(data.train.inputs(), data.train.shape())
                      : InputKind::pixels;
    recipe.trained_on = {checksum_of_samples(data.train)};
  }
  recipe.input = info.recipe.input;
  recipe.output = info.task == Task::classify ? Scaling{} : info.recipe.output;
  recipe.from_version1 = info.recipe.from_version1;
  check_recipe(recipe, input);
  info.recipe = recipe;
}

void adopt_data(Network& network, const Data& data, ScalingRule rule) {
  adopt_recipe(network.info(), network.input_shape(), data);
  if (rule != ScalingRule::none) learn_scaling(network, data.train, rule == ScalingRule::standard);
}

}  // namespace tiny::detail
