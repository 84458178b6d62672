#include "inputs.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "../../kernels/base/fail.h"
#include "../../kernels/base/format.h"
#include "../../kernels/base/limits.h"
#include "forecast.h"
#include "scaling.h"
#include "sound_settings.h"
#include "text.h"

namespace tiny::detail {
namespace {

// Returns 0 if the option is not a number.
double number_in(const Options& options, std::string_view name, double if_missing = 0) {
  const auto found = options.find(name);
  if (found == options.end()) return if_missing;
  if (const auto* whole = std::get_if<int64_t>(&found->second)) return static_cast<double>(*whole);
  const auto* real = std::get_if<double>(&found->second);
  return real ? *real : 0;
}

// The input's stored range, or {0, 0}. The description has not been checked yet.
std::pair<double, double> stored_range(const ModelDescription& model) {
  if (model.frozen) {
    const auto real = [&](double code) {
      return number_in(model.options, "scale") * (code - number_in(model.options, "zero_point"));
    };
    return {real(number_in(model.options, "min_code")),
            real(number_in(model.options, "max_code", 255))};
  }
  const auto found = model.arrays.find("range");
  if (found == model.arrays.end()) return {};
  const auto* ends = std::get_if<std::vector<float>>(&found->second.values);
  if (!ends || ends->size() != 2) return {};
  return {ends->front(), ends->back()};
}

}  // namespace

std::optional<int> square_side(int64_t values) {
  const int64_t side = std::llround(std::sqrt(static_cast<double>(values)));
  return side >= least_side && side * side == values ? std::optional<int>(side) : std::nullopt;
}

InputKind kind_of_reals(std::span<const float> values, Shape shape) {
  const bool are_divided =
      std::all_of(values.begin(), values.end(), [](float x) { return x >= 0 && x <= 1; });
  const bool may_be_picture =
      is_picture(shape) ? shape.size() >= least_picture : square_side(shape.size()).has_value();
  return are_divided && may_be_picture ? InputKind::unknown : InputKind::measurements;
}

void check_recipe(const Recipe& recipe, Shape input) {
  check_scaling(recipe.input, input, "input");
  check_changes(recipe, input);
  if (recipe.sound) {
    check_features(*recipe.sound);
    feature_steps(*recipe.sound, input);
  }
  std::set<int> places;
  for (const Column& column : recipe.table) {
    const bool is_also_channel = column.role == ColumnRole::label && recipe.windows.horizon > 0;
    if (column.place < 0 || column.place >= max_side ||
        (!is_also_channel && !places.insert(column.place).second)) {
      fail("the recipe's columns each need a place of their own, from 0; got {}", column.place);
    }
    if (!std::isfinite(column.offset + column.low + column.high)) {
      fail("the recipe's {} has NaN or infinity in it", column_name(column));
    }
  }
  const auto [length, stride, horizon, rate] = recipe.windows;
  if (std::min({length, stride, horizon}) < 0 || horizon > max_sample_size || !(rate >= 0) ||
      !std::isfinite(rate) || (length > 0 && length != input.pixels()) ||
      (horizon > 0 && length == 0)) {
    fail(
        "the recipe's window of {}, stride of {}, horizon of {} and sampling rate of {} do not "
        "suit "
        "an input of {}",
        length, stride, horizon, rate, to_string(input));
  }
  // The columns of a recording are channels.
  const int64_t values = std::ssize(value_names(recipe));
  if (values > 0 && values != input.size() && values != input.channels) {
    fail("the recipe's columns give {} values for an input of {}; clear its table, or correct it",
         values, to_string(input));
  }
  if (!recipe.fill.empty() && (std::ssize(recipe.fill) != values || !all_finite(recipe.fill))) {
    fail("the recipe needs a finite fill value for each of its {} values, or none; got {}", values,
         recipe.fill.size());
  }
}

std::vector<Column> columns_in_role(const Recipe& recipe, ColumnRole role) {
  std::vector<Column> columns = recipe.table;
  std::erase_if(columns, [&](const Column& column) { return column.role != role; });
  return columns;
}

std::string column_name(const Column& column) {
  return column.name.empty() ? fmt::format("column {}", column.place + 1) : column.name;
}

std::vector<std::string> value_names(const Recipe& recipe) {
  std::vector<std::string> names;
  for (const Column& column : columns_in_role(recipe, ColumnRole::input)) {
    const std::string name = column_name(column);
    if (column.categories.empty()) names.push_back(name);
    for (const std::string& category : column.categories) {
      names.push_back(fmt::format("{}={}", name, category));
    }
  }
  return names;
}

std::vector<std::string> value_names(const ModelInfo& info) {
  return info.columns.empty() ? value_names(info.recipe) : info.columns;
}

std::string input_name(const ModelInfo& info, Shape input, int64_t offset) {
  const std::vector<std::string> names = value_names(info);
  const int64_t channel = offset / input.pixels();
  if (std::ssize(names) == input.size() || std::ssize(names) == input.channels) {
    const std::string& name = names[std::ssize(names) == input.size() ? offset : channel];
    std::string column = name.starts_with("column ") ? name : fmt::format("column \"{}\"", name);
    const int64_t back = input.pixels() - 1 - offset % input.pixels();
    if (info.recipe.input.changes_from.empty() || back == 0) return column;
    return fmt::format("{} {} earlier minus its last value", column, counted(back, "step"));
  }
  if (input.pixels() == 1) return fmt::format("input {}", offset + 1);
  return input.channels == 1 ? "the input" : fmt::format("channel {}", channel + 1);
}

// Pixels lie between 0 and 255 / pixel_divisor. If the input's range reaches well beyond that, the
// model takes measurements. Otherwise it may have been trained on pixels or on pictures that were
// already divided. If there is no range, an input of fewer than 64 values is not a picture.
InputKind implied_kind(Shape input, double low, double high, double pixel_divisor) {
  const double white = pixel_divisor > 0 ? 255 / pixel_divisor : 1;
  const double size = 1.0 * input.channels * input.height * input.width;
  const bool are_measurements =
      low == high ? size < least_picture : high > 1.1 * white || low < -0.1 * white;
  return are_measurements ? InputKind::measurements : InputKind::unknown;
}

InputKind implied_kind(const ModelDescription& model) {
  const auto [low, high] = stored_range(model);
  return implied_kind(model.input, low, high, number_in(model.options, "pixel_divisor"));
}

bool has_time_in_seconds(const std::vector<Column>& columns) {
  return std::any_of(columns.begin(), columns.end(), [](const Column& column) {
    return column.role == ColumnRole::time && !column.unit.empty();
  });
}

std::string rate_in_words(double rate, bool is_in_seconds) {
  if (!is_in_seconds) return fmt::format("a step of {:.3g} in the time column", 1 / rate);
  if (rate > 0.1) return fmt::format("a rate of {:.4g} Hz", rate);
  const auto [seconds, unit] = 1 / rate > 80000  ? std::pair(86400, "day")
                               : 1 / rate > 3300 ? std::pair(3600, "hour")
                                                 : std::pair(1, "second");
  return fmt::format("a step of {:.3g} {}(s)", 1 / rate / seconds, unit);
}

std::vector<std::string> schema_in_words(const Recipe& recipe) {
  std::vector<std::string> lines;
  const auto add = [&](std::string_view heading, ColumnRole role, bool has_categories = false) {
    std::vector<std::string> names;
    for (const Column& column : columns_in_role(recipe, role)) {
      if (column.categories.empty() == has_categories) continue;
      names.push_back(column_name(column));
      if (has_categories) names.back() += fmt::format(" ({})", column.categories.size());
      if (!column.unit.empty() && role != ColumnRole::time)
        names.back() += fmt::format(" (in {})", column.unit);
    }
    if (!names.empty()) lines.push_back(fmt::format("{:12}{}", heading, data::some_of(names, 8)));
  };
  add("label:", ColumnRole::label);
  const Windowing& windows = recipe.windows;
  add(windows.stride > 0 ? "channels:" : "numbers:", ColumnRole::input);
  add("categories:", ColumnRole::input, true);
  add("time:", ColumnRole::time);
  add("group:", ColumnRole::group);
  add("ignored:", ColumnRole::ignored);
  const auto add_line = [&](std::string_view heading, const std::string& text) {
    lines.push_back(fmt::format("{:12}{}", heading, text));
  };
  if (windows.sampling_rate > 0)
    add_line("sampling:", rate_in_words(windows.sampling_rate, has_time_in_seconds(recipe.table)));
  if (windows.length > 0)
    add_line("windows:",
             fmt::format("{}, at a stride of {}", counted(windows.length, "step"), windows.stride));
  if (windows.horizon > 0)
    add_line("forecast:", counted(windows.horizon, "step") + " after the window's last");
  if (recipe.sound) lines.push_back("sound:      " + features_in_words(*recipe.sound));
  return lines;
}

}  // namespace tiny::detail
