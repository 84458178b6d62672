#include "upgrade.h"

#include <algorithm>

#include "../../layers/describe/option_reader.h"
#include "../model/inputs.h"

namespace tiny::detail {
namespace {

// Version 1 had no recipe. This recipe makes the model read data in the way that version 1 did.
void add_recipe_of_version1(ModelFile& file) {
  ModelDescription& model = file.model;
  const auto has_arrays = [](const LayerDescription& layer) { return !layer.arrays.empty(); };
  if (model.arrays.empty() && std::none_of(model.layers.begin(), model.layers.end(), has_arrays)) {
    return;  // a network file, which has learned nothing
  }
  model.recipe = {
      .kind = implied_kind(model), .divides_stored_bytes = true, .turns_emnist_upright = false};
}

// A run of version 1 held out samples by their position, with the run's seed. It did not store the
// share. It had five epochs, unless the user asked for another number.
void complete_run_of_version1(ModelFile& file) {
  OptionReader state(file.training.options);
  const auto seed = static_cast<uint64_t>(state.integer("seed", 1, INT64_MIN, INT64_MAX));
  const int64_t done = state.integer("epochs_done", 0, 0, INT32_MAX - 1);
  file.model.recipe.split = {SplitBy::place, 0, seed};
  file.training.options["epochs"] = std::max<int64_t>(5, done);
}

}  // namespace

// Versions 2 and 3 always held out samples by their place.
RecipeRecord upgraded(RecipeRecord record) {
  Options& options = record.options;
  if (const auto flag = options.extract("from_version1");
      flag && flag.mapped() == OptionValue(true)) {
    options.insert({{"divides_stored_bytes", true}, {"turns_emnist_upright", false}});
  }
  if (options.contains("hold_out")) options.try_emplace("split", std::string("place"));
  return record;
}

void upgrade(ModelFile& file, int64_t version) {
  if (version == format_version) return;
  Recipe& recipe = file.model.recipe;
  if (version == 1 && recipe == Recipe{}) add_recipe_of_version1(file);
  if (!recipe.divides_stored_bytes) return;
  // The model was first saved in version 1, whose tables had the label in their first column.
  if (recipe.table.empty()) recipe.table = {{.role = ColumnRole::label}};
  if (!recipe.split && file.training.options.contains("epochs_done")) {
    complete_run_of_version1(file);
  }
}

}  // namespace tiny::detail
