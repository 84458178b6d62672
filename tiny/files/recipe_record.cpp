// A recipe to and from the named options and arrays that both file formats store.
#include <cfloat>

#include "../../kernels/base/geometry.h"
#include "../../layers/describe/arrays.h"
#include "../../layers/describe/option_reader.h"
#include "../model/inputs.h"
#include "model_file.h"
#include "scaling_record.h"

namespace tiny::detail {
namespace {

TrainingFile read_training_file(OptionReader& options) {
  const auto checksum = [&](const char* name) {
    return static_cast<uint32_t>(options.integer(name, 0, 0, UINT32_MAX));
  };
  return {checksum("checksum"), checksum("held_out_checksum"), options.real("hold_out", 0, 0, 1),
          static_cast<uint64_t>(options.integer("seed", 0, INT64_MIN, INT64_MAX))};
}

}  // namespace

RecipeRecord record_of(const Recipe& recipe) {
  RecipeRecord record{.table = recipe.table};
  Options& options = record.options;
  if (recipe.kind != InputKind::unknown) options["kind"] = name_of(recipe.kind, input_kind_names);
  if (recipe.from_version1) options["from_version1"] = true;
  if (const auto& shape = recipe.resized_from) {
    options["resized_from"] = std::vector{shape->channels, shape->height, shape->width};
  }
  if (const auto& file = recipe.trained_on) {
    options.insert({{"checksum", int64_t{file->checksum}},
                    {"held_out_checksum", int64_t{file->held_out_checksum}},
                    {"hold_out", file->hold_out},
                    {"seed", static_cast<int64_t>(file->seed)}});
  }
  if (const auto& score = recipe.anomaly_threshold) options["anomaly_threshold"] = double{*score};
  write_scaling(recipe.input, "", record.arrays);
  write_scaling(recipe.output, "output_", record.arrays);
  if (!recipe.fill.empty()) record.arrays["fill"] = list_of(recipe.fill);
  return record;
}

Recipe recipe_of(const RecipeRecord& record) try {
  OptionReader options(record.options);
  Recipe recipe{.kind = static_cast<InputKind>(options.choice("kind", input_kind_names)),
                .table = record.table,
                .from_version1 = options.flag("from_version1", false)};
  if (options.has("resized_from")) {
    const std::vector<int> sides = options.list("resized_from");
    if (sides.size() != 3) fail("\"resized_from\" must be [channels, height, width]");
    recipe.resized_from = checked_shape(sides[0], sides[1], sides[2]);
  }
  if (options.has("checksum")) recipe.trained_on = read_training_file(options);
  if (options.has("anomaly_threshold")) {
    recipe.anomaly_threshold = static_cast<float>(options.real("anomaly_threshold", 0, 0, FLT_MAX));
  }
  options.finish();
  Arrays arrays = record.arrays;
  recipe.input = take_scaling(arrays, "");
  recipe.output = take_scaling(arrays, "output_");
  recipe.fill = take_list<float>(arrays, "fill");
  if (!arrays.empty()) fail("it has an unknown array, \"{}\"; remove it", arrays.begin()->first);
  return recipe;
} catch (const Error& error) {
  fail("the recipe: {}", error.what());
}

}  // namespace tiny::detail
