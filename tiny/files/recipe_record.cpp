// A recipe to and from the named options and arrays that both file formats store.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "../../kernels/base/format.h"
#include "../../kernels/base/geometry.h"
#include "../../kernels/runtime/platform.h"
#include "../../layers/describe/arrays.h"
#include "../../layers/describe/option_reader.h"
#include "../model/inputs.h"
#include "../model/sound_settings.h"
#include "../model/text.h"
#include "upgrade.h"

namespace tiny::detail {
namespace {

// A list that is stored as one text. An empty text is an empty list.
std::vector<std::string> items_in(const std::string& text, std::string_view separator) {
  return text.empty() ? std::vector<std::string>{} : split_at(text, separator);
}

// Removes the array from `arrays`, and returns its values. Empty if there is no such array.
template <class Value>
std::vector<Value> take_list(Arrays& arrays, const std::string& name) {
  const auto found = arrays.find(name);
  if (found == arrays.end()) return {};
  const std::vector<int>& dims = found->second.dims;
  std::vector<Value> values = read_array<Value>(arrays, name, {dims.empty() ? 1 : dims[0]});
  arrays.erase(found);
  return values;
}

// The arrays' names begin with `prefix`. The points of all bends stand one after the other, and
// "bend_sizes" says how many belong to each bend.
void write_scaling(const Scaling& scaling, const std::string& prefix, Arrays& arrays) {
  std::vector<int32_t> sizes;
  Bend all;
  for (const Bend& bend : scaling.bends) {
    sizes.push_back(static_cast<int32_t>(bend.from.size()));
    all.from.insert(all.from.end(), bend.from.begin(), bend.from.end());
    all.to.insert(all.to.end(), bend.to.begin(), bend.to.end());
  }
  const auto write = [&](const char* name, const auto& values) {
    if (!values.empty()) arrays[prefix + name] = list_of(values);
  };
  write("mean", scaling.mean);
  write("deviation", scaling.deviation);
  write("bend_sizes", sizes);
  write("bend_from", all.from);
  write("bend_to", all.to);
  write("changes_from", scaling.changes_from);
}

Scaling take_scaling(Arrays& arrays, const std::string& prefix) {
  Scaling scaling{take_list<float>(arrays, prefix + "mean"),
                  take_list<float>(arrays, prefix + "deviation")};
  scaling.changes_from = take_list<int32_t>(arrays, prefix + "changes_from");
  const auto sizes = take_list<int32_t>(arrays, prefix + "bend_sizes");
  const auto from = take_list<float>(arrays, prefix + "bend_from");
  const auto to = take_list<float>(arrays, prefix + "bend_to");
  if (std::any_of(sizes.begin(), sizes.end(), [](int32_t size) { return size < 0; }) ||
      std::accumulate(sizes.begin(), sizes.end(), int64_t{0}) != std::ssize(from) ||
      to.size() != from.size()) {
    fail("\"{0}bend_sizes\" must add up to the length of \"{0}bend_from\" and of \"{0}bend_to\"",
         prefix);
  }
  int64_t at = 0;
  for (const int32_t size : sizes) {
    scaling.bends.push_back(
        {{from.begin() + at, from.begin() + at + size}, {to.begin() + at, to.begin() + at + size}});
    at += size;
  }
  return scaling;
}

void write_split(const SplitRule& split, Options& options) {
  options.insert({{"split", name_of(split.by, split_names)},
                  {"hold_out", split.share},
                  {"seed", static_cast<int64_t>(split.seed)}});
  // They are text, because a time needs more digits than a float32 array has.
  if (!split.cuts.empty()) options["cuts"] = joined(split.cuts, " ");
}

SplitRule read_split(OptionReader& options) {
  SplitRule split{static_cast<SplitBy>(options.choice("split", split_names)),
                  options.real("hold_out", 0, 0, 1),
                  static_cast<uint64_t>(options.integer("seed", 1, INT64_MIN, INT64_MAX))};
  for (const std::string& word : items_in(options.text("cuts", ""), " ")) {
    char* end = nullptr;
    split.cuts.push_back(strtod_in_c_locale(word.c_str(), &end));
    if (*end != '\0' || !std::isfinite(split.cuts.back())) {
      fail("\"cuts\" must be numbers with spaces between them, got {}", data::excerpt(word));
    }
  }
  return split;
}

void write_windowing(const Windowing& windows, Options& options) {
  if (windows.length > 0) options["window"] = int64_t{windows.length};
  if (windows.stride > 0) options["stride"] = int64_t{windows.stride};
  if (windows.horizon > 0) options["horizon"] = int64_t{windows.horizon};
  if (windows.sampling_rate > 0) options["sampling_rate"] = windows.sampling_rate;
}

Windowing read_windowing(OptionReader& options) {
  const auto steps = [&](const char* name) {
    return static_cast<int>(options.integer(name, 0, 0, INT32_MAX));
  };
  return {steps("window"), steps("stride"), steps("horizon"),
          options.real("sampling_rate", 0, 0, DBL_MAX)};
}

void write_training_file(const TrainingFile& file, RecipeRecord& record) {
  record.arrays["learned"] = list_of(file.hashes);
  if (file.checksum == 0) return;
  record.options.insert({{"checksum", int64_t{file.checksum}},
                         {"held_out_checksum", int64_t{file.held_out_checksum}}});
}

TrainingFile read_training_file(OptionReader& options, Arrays& arrays) {
  const auto checksum = [&](const char* name) {
    return static_cast<uint32_t>(options.integer(name, 0, 0, UINT32_MAX));
  };
  TrainingFile file{take_list<int32_t>(arrays, "learned"), checksum("checksum"),
                    checksum("held_out_checksum")};
  if (!std::is_sorted(file.hashes.begin(), file.hashes.end())) fail("\"learned\" must be sorted");
  return file;
}

}  // namespace

RecipeRecord record_of(const Recipe& recipe) {
  RecipeRecord record{.table = recipe.table};
  Options& options = record.options;
  if (recipe.kind != InputKind::unknown) options["kind"] = name_of(recipe.kind, input_kind_names);
  if (recipe.divides_stored_bytes) options["divides_stored_bytes"] = true;
  if (!recipe.turns_emnist_upright) options["turns_emnist_upright"] = false;
  if (const auto& shape = recipe.resized_from) {
    options["resized_from"] = std::vector{shape->channels, shape->height, shape->width};
  }
  if (recipe.missing) options["missing"] = joined(*recipe.missing, "\n");
  if (recipe.split) write_split(*recipe.split, options);
  if (recipe.trained_on) write_training_file(*recipe.trained_on, record);
  if (const auto& score = recipe.anomaly_threshold) options["anomaly_threshold"] = double{*score};
  if (!recipe.patterns.label.empty()) options["label_pattern"] = recipe.patterns.label;
  if (!recipe.patterns.group.empty()) options["group_pattern"] = recipe.patterns.group;
  if (!recipe.patterns.test.empty()) options["test_pattern"] = recipe.patterns.test;
  write_windowing(recipe.windows, options);
  if (recipe.learns_only_normal) options["learns_only_normal"] = true;
  if (recipe.sound) write_features(*recipe.sound, "sound_", options);
  write_scaling(recipe.input, "", record.arrays);
  write_scaling(recipe.output, "output_", record.arrays);
  if (!recipe.fill.empty()) record.arrays["fill"] = list_of(recipe.fill);
  if (!recipe.token_scores.empty()) record.arrays["token_scores"] = list_of(recipe.token_scores);
  return record;
}

Recipe recipe_of(const RecipeRecord& stored) try {
  RecipeRecord record = upgraded(stored);
  OptionReader options(record.options);
  Arrays& arrays = record.arrays;
  Recipe recipe{.kind = static_cast<InputKind>(options.choice("kind", input_kind_names)),
                .input = take_scaling(arrays, ""),
                .output = take_scaling(arrays, "output_"),
                .table = record.table,
                .fill = take_list<float>(arrays, "fill"),
                .divides_stored_bytes = options.flag("divides_stored_bytes", false),
                .turns_emnist_upright = options.flag("turns_emnist_upright", true),
                .token_scores = take_list<float>(arrays, "token_scores")};
  if (options.has("resized_from")) {
    const std::vector<int> sides = options.list("resized_from");
    if (sides.size() != 3) fail("\"resized_from\" must be [channels, height, width]");
    recipe.resized_from = checked_shape(sides[0], sides[1], sides[2]);
  }
  if (options.has("missing")) recipe.missing = items_in(options.text("missing", ""), "\n");
  if (options.has("split")) recipe.split = read_split(options);
  if (options.has("checksum") || arrays.contains("learned")) {
    recipe.trained_on = read_training_file(options, arrays);
  }
  if (options.has("anomaly_threshold")) {
    recipe.anomaly_threshold = static_cast<float>(options.real("anomaly_threshold", 0, 0, FLT_MAX));
  }
  recipe.patterns = {options.text("label_pattern", ""), options.text("group_pattern", ""),
                     options.text("test_pattern", "")};
  if (options.has("sound_sample_rate")) recipe.sound = read_features(options, "sound_");
  recipe.windows = read_windowing(options);
  recipe.learns_only_normal = options.flag("learns_only_normal", false);
  options.finish();
  if (!arrays.empty()) fail("it has an unknown array, \"{}\"; remove it", arrays.begin()->first);
  return recipe;
} catch (const Error& error) {
  fail("the recipe: {}", error.what());
}

}  // namespace tiny::detail
