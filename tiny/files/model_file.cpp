#include "model_file.h"

#include <algorithm>
#include <cmath>

#include "../../kernels/base/limits.h"
#include "../model/inputs.h"
#include "../model/scaling.h"
#include "disk.h"

namespace tiny::detail {
namespace {

void check_array(const Array& array, std::string_view name, std::string_view owner) {
  double expected = 1;
  for (const int size : array.dims) {
    if (size < 0) fail("array \"{}\" of {} has a negative dimension, {}", name, owner, size);
    expected *= size;
  }
  const size_t count = std::visit([](const auto& values) { return values.size(); }, array.values);
  if (expected != static_cast<double>(count)) {
    fail("array \"{}\" of {} has {} values, but its dimensions need {}", name, owner, count,
         expected);
  }
  const auto* reals = std::get_if<std::vector<float>>(&array.values);
  if (reals && !all_finite(*reals)) {
    fail("array \"{}\" of {} holds NaN or infinity; train again with a lower learning rate", name,
         owner);
  }
}

void check_part(const Options& options, const Arrays& arrays, std::string_view owner) {
  for (const auto& [name, value] : options) {
    const double* real = std::get_if<double>(&value);
    if (real && !std::isfinite(*real)) fail("option \"{}\" of {} is NaN or infinite", name, owner);
  }
  for (const auto& [name, array] : arrays) check_array(array, name, owner);
}

}  // namespace

void check_contents(const ModelFile& file) {
  const ModelDescription& model = file.model;
  if (model.layers.size() > max_layers) {
    fail("its {} layers are over the limit of {}", model.layers.size(), max_layers);
  }
  const Shape input = model.input;
  if (std::min({input.channels, input.height, input.width}) < 1 ||
      1.0 * input.channels * input.height * input.width > max_sample_size) {
    fail("its input is {}; sizes must be positive, and the limit is {} values in all",
         to_string(input), max_sample_size);
  }
  if (!model.columns.empty() && std::ssize(model.columns) != input.size()) {
    fail("it names {} columns for an input of {} values; name each, or none", model.columns.size(),
         input.size());
  }
  check_recipe(model.recipe, input);
  const RecipeRecord recipe = record_of(model.recipe);
  check_part(recipe.options, recipe.arrays, "the recipe");
  recipe_of(recipe);  // do not write a recipe that could not be read back
  check_part(model.options, model.arrays, "the model");
  for (const LayerDescription& layer : model.layers) {
    check_part(layer.options, layer.arrays,
               "layer " + (layer.name.empty() ? layer.kind : layer.name));
  }
  check_part(file.training.options, file.training.arrays, "the training state");
}

void check_version(int64_t version) {
  if (version > format_version) {
    fail("its format version is {}, newer than the {} that this tiny reads; update tiny", version,
         format_version);
  }
  if (version < 1) fail("its format version is {}, which never existed; it is damaged", version);
}

void write_model_file(const std::filesystem::path& path, const ModelFile& file) {
  const bool as_json = extension_of(path) == ".json";
  replace_file(path, about(path, [&] { return as_json ? to_json(file) : to_binary(file); }));
}

ModelFile read_model_file(const std::filesystem::path& path) try {
  const std::string extension = extension_of(path);
  const std::string bytes =
      read_file(path, extension == ".json" ? max_json_bytes : max_binary_bytes);
  return about(path, [&] {
    if (bytes.empty()) fail("the file is empty; save or copy it again");
    // A file that does not start with the magic bytes is JSON if its name or its first character
    // says so.
    const bool is_json = extension == ".json" || bytes.starts_with('{');
    return is_json && !bytes.starts_with(binary_magic) ? from_json(bytes) : from_binary(bytes);
  });
} catch (const std::bad_alloc&) {
  fail("{}: it does not fit in memory; free some, or use a smaller model", path.string());
}

}  // namespace tiny::detail
