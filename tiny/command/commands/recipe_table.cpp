#include "recipe_table.h"

#include "../../../kernels/base/format.h"
#include "../../explain/answers.h"
#include "../../model/inputs.h"
#include "../../model/offsets.h"
#include "../../model/scaling.h"
#include "../terminal/terminal.h"

namespace tiny::command {
namespace {

constexpr int max_values_shown = 100;

std::vector<std::string> scaling_row(std::string name, const detail::Unit& unit, double offset) {
  const double centre = unit.to_user(0);
  return {std::move(name), detail::reading_text(centre, offset, 6),
          fmt::format("{:.4g}", unit.piece_at(centre).deviation)};
}

// The points of each bent map, or some of them, and the offsets.
void print_bends(const std::vector<std::string>& names, const Scaling& scaling,
                 const detail::Offsets& offsets) {
  for (int64_t i = 0; i < std::min<int64_t>(std::ssize(names), max_values_shown); ++i) {
    const detail::Unit unit =
        detail::unit_of(scaling, i * std::ssize(scaling.mean) / std::ssize(names));
    const double offset = offsets.at(i, std::ssize(names));
    const std::string name = printable(names[i]);
    if (offset != 0)
      fmt::print("{} has an offset: in a program, its floats are the reading minus {}.\n", name,
                 offset);
    if (!unit.is_bent()) continue;
    const size_t last = unit.from.size() - 1, pieces = std::min<size_t>(last, 4);
    std::vector<std::string> points;
    for (size_t shown = 0; shown <= pieces; ++shown) {
      const float value = unit.from[shown * last / pieces];
      points.push_back(fmt::format("{} -> {:.2f}", detail::reading_text(value, offset, 5),
                                   unit.to_layers(value)));
    }
    fmt::print("{} has a bent map of {}: {}\n", name, counted(static_cast<int64_t>(last), "piece"),
               detail::joined(points, ", "));
  }
}

// A name for each value of a forecast's window, such as "price[-2] - last" and "price[last]".
std::vector<std::string> names_of_changes(const std::vector<std::string>& channels, int steps) {
  std::vector<std::string> names;
  for (const std::string& channel : channels) {
    for (int back = steps - 1; back > 0; --back) {
      names.push_back(fmt::format("{}[-{}] - last", channel, back));
    }
    names.push_back(channel + "[last]");
  }
  return names;
}

void print_inputs(const ModelInfo& info, Shape shape) {
  const Recipe& recipe = info.recipe;
  std::vector<std::string> names = detail::value_names(info);
  const int count = static_cast<int>(std::max(names.size(), recipe.input.mean.size()));
  if (count == 0) return;
  if (!recipe.input.changes_from.empty()) names = names_of_changes(names, shape.pixels());
  if (std::ssize(names) != count) names.clear();
  for (int i = static_cast<int>(names.size()); i < count; ++i) {
    names.push_back(fmt::format("{} {}", count == shape.channels ? "channel" : "value", i + 1));
  }
  const detail::Offsets offsets = detail::offsets_of_input_maps(recipe);
  Table table = {{"input", "mean", "deviation", recipe.fill.empty() ? "" : "if missing"}};
  for (int i = 0; i < std::min(count, max_values_shown); ++i) {
    const detail::Unit unit =
        detail::unit_of(recipe.input, shape, int64_t{i} * (shape.size() / count));
    const double offset = offsets.at(i, count);
    table.push_back(scaling_row(names[i], unit, offset));
    if (i < std::ssize(recipe.fill))
      table.back().push_back(detail::reading_text(recipe.fill[i], offset, 6));
  }
  if (count > max_values_shown)
    table.push_back({fmt::format("and {} more", count - max_values_shown)});
  fmt::print("\n");
  print_table(table, 1);
  print_bends(names, recipe.input, offsets);
}

void print_outputs(const ModelInfo& info) {
  const Scaling& scaling = info.recipe.output;
  if (scaling.empty() || info.task != Task::regress) return;
  const int count = static_cast<int>(scaling.mean.size());
  const detail::Offsets offsets = detail::offsets_of_output_maps(info.recipe, info.task);
  std::vector<std::string> names;
  Table table = {{"target", "mean", "deviation"}};
  for (int i = 0; i < count; ++i) {
    names.push_back(detail::target_name(info, i) + (scaling.changes_from.empty() ? "" : " - last"));
    if (i >= max_values_shown) continue;
    table.push_back(scaling_row(names[i], detail::unit_of(scaling, i), offsets.at(i, count)));
  }
  fmt::print("\n");
  print_table(table, 1);
  print_bends(names, scaling, offsets);
}

}  // namespace

std::string recipe_in_words(const ModelInfo& info) {
  const Recipe& recipe = info.recipe;
  std::vector<std::string> parts;
  if (!recipe.input.empty()) parts.emplace_back("scales its inputs");
  if (!recipe.output.empty()) parts.emplace_back("answers in your units");
  if (parts.empty()) return "";
  return fmt::format("The model {}; tiny summary shows how.", detail::joined(parts, " and "));
}

void print_recipe(const Model& model) {
  const Recipe& recipe = model.info().recipe;
  for (const std::string& line : detail::schema_in_words(recipe))
    fmt::print("{}\n", printable(line));
  print_inputs(model.info(), model.input_shape());
  print_outputs(model.info());
  if (!recipe.input.empty() || !recipe.output.empty()) {
    fmt::print(
        "\nThe layers work on (value - mean) / deviation, and have their ranges in those units.\n");
  }
  if (!recipe.output.changes_from.empty()) {
    fmt::print("\"last\" is the column's last value in the window.\n");
  }
  if (!recipe.input.bends.empty() || !recipe.output.bends.empty()) {
    fmt::print("For a bent map, that holds only near the mean.\n");
  }
  if (recipe.anomaly_threshold) {
    fmt::print("A sample is an anomaly if its score is over {:.4g}.\n", *recipe.anomaly_threshold);
  }
}

}  // namespace tiny::command
