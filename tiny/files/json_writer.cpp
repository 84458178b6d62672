// Lays a model out as JSON for people to read: a line for each layer's options, and an array's
// values in rows. nlohmann/json would put all on one line, or every number on its own.
#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "../../kernels/base/fail.h"
#include "../model/inputs.h"
#include "../model/text.h"
#include "model_file.h"

namespace tiny::detail {
namespace {

using Members = std::vector<std::string>;

// A real option keeps its ".0", so that it is read back as a real.
template <class Value>
std::string text_of(const Value& value) {
  try {
    return nlohmann::json(value).dump();
  } catch (const nlohmann::json::type_error&) {
    fail("a name in the model is not UTF-8, which JSON needs; rename it, or save as .tiny");
  }
}

std::string member(std::string_view key, std::string_view value) {
  return text_of(key).append(": ").append(value);
}

// Each item on a line of its own, `depth` levels in.
std::string block(char open, const Members& items, char close, int depth) {
  return open + joined(items, ",", "\n" + std::string(2 * depth, ' ') + "{}") + close;
}

// Nine digits restore any float exactly, even if it is read as a double first. "-0" would be read
// as 0, so it is written as "-0.0".
std::string number_text(float value) {
  return value == 0 && std::signbit(value) ? "-0.0" : fmt::format("{:.9g}", value);
}
std::string number_text(int value) { return std::to_string(value); }

// A row is the array's last dimension that is longer than 1, such as one row of a kernel.
std::string array_text(const Array& array, int depth) {
  size_t row_length = 1;
  for (const int size : array.dims) row_length = size > 1 ? size : row_length;
  Members rows;
  std::visit(
      [&](const auto& values) {
        for (size_t i = 0; i < values.size(); ++i) {
          if (i % row_length == 0) rows.emplace_back();
          rows.back().append(rows.back().empty() ? "" : ", ") += number_text(values[i]);
        }
      },
      array.values);
  return fmt::format(R"({{"type": "{}", "dims": {}, "values": {}}})",
                     array_type_names[array.values.index()], text_of(array.dims),
                     rows.size() == 1 ? "[" + rows[0] + "]" : block('[', rows, ']', depth + 1));
}

void add_options(Members& members, const Options& options,
                 std::span<const std::string_view> taken) {
  for (const auto& [name, value] : options) {
    if (contains(taken, name)) {
      fail("in JSON an option cannot be called \"{}\"; rename it, or save as .tiny", name);
    }
    members.push_back(member(name, std::visit([](const auto& v) { return text_of(v); }, value)));
  }
}

void add_array_members(Members& members, const Arrays& arrays, int depth) {
  Members items;
  for (const auto& [name, array] : arrays) items.push_back(member(name, array_text(array, depth)));
  if (!items.empty()) members.push_back(member("arrays", block('{', items, '}', depth)));
}

std::string layer_text(const LayerDescription& layer) {
  Members members = {member("kind", text_of(layer.kind))};
  if (!layer.name.empty()) members.push_back(member("name", text_of(layer.name)));
  if (!layer.inputs.empty()) members.push_back(member("inputs", text_of(layer.inputs)));
  add_options(members, layer.options, layer_keys);
  add_array_members(members, layer.arrays, 3);
  return fmt::format("{{{}}}", joined(members, ", "));
}

std::string column_text(const Column& column) {
  Members members;
  if (!column.name.empty()) members.push_back(member("name", text_of(column.name)));
  members.push_back(member("place", text_of(column.place)));
  members.push_back(member("role", text_of(name_of(column.role, column_role_names))));
  if (!column.categories.empty()) {
    members.push_back(member("categories", text_of(column.categories)));
  }
  if (column.offset != 0) members.push_back(member("offset", text_of(column.offset)));
  if (!column.unit.empty()) members.push_back(member("unit", text_of(column.unit)));
  if (column.low != 0 || column.high != 0) {
    members.push_back(member(
        "range", fmt::format("[{}, {}]", number_text(column.low), number_text(column.high))));
  }
  return fmt::format("{{{}}}", joined(members, ", "));
}

}  // namespace

std::string recipe_to_json(const Recipe& recipe) {
  const RecipeRecord record = record_of(recipe);
  Members members, columns;
  add_options(members, record.options, recipe_keys);
  for (const Column& column : record.table) columns.push_back(column_text(column));
  if (!columns.empty()) members.push_back(member("table", block('[', columns, ']', 3)));
  add_array_members(members, record.arrays, 3);
  return block('{', members, '}', 2);
}

std::string to_json(const ModelFile& file) {
  check_contents(file);
  const ModelDescription& model = file.model;
  const auto [channels, height, width] = model.input;
  Members members = {member("version", text_of(format_version)),
                     member("frozen", text_of(model.frozen)),
                     member("input", text_of(std::vector{channels, height, width}))};
  if (!model.classes.empty()) members.push_back(member("classes", text_of(model.classes)));
  if (!model.columns.empty()) members.push_back(member("columns", text_of(model.columns)));
  if (model.recipe != Recipe{}) members.push_back(member("recipe", recipe_to_json(model.recipe)));
  add_options(members, model.options, model_keys);
  add_array_members(members, model.arrays, 2);

  Members layers;
  for (const LayerDescription& layer : model.layers) layers.push_back(layer_text(layer));
  members.push_back(member("layers", block('[', layers, ']', 2)));

  Members training;
  add_options(training, file.training.options, training_keys);
  add_array_members(training, file.training.arrays, 3);
  if (!training.empty()) members.push_back(member("training", block('{', training, '}', 2)));

  std::string text = block('{', members, '}', 1) + "\n";
  inspect_json(text);  // do not write a file that could not be read back
  return text;
}

}  // namespace tiny::detail
