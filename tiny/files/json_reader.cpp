#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "../../kernels/base/fail.h"
#include "../model/inputs.h"
#include "../model/text.h"
#include "upgrade.h"

namespace tiny::detail {
namespace {

using Json = nlohmann::json;

void expect(bool holds, std::string_view key, std::string_view what, const Json& value) {
  if (!holds) fail("\"{:.80}\" must be {}, got {:.60}", key, what, value.dump());
}

const Json& required(const Json& object, const char* key) {
  if (!object.contains(key)) fail("\"{}\" is missing; add it", key);
  return object[key];
}

// 3.0 counts as a whole number, because programs that have only doubles write 3 that way.
template <class Number>
Number read_number(const Json& value, std::string_view key) {
  using Limits = std::numeric_limits<Number>;
  expect(value.is_number(), key, "made of numbers", value);
  const double number = value.get<double>();
  if constexpr (std::is_integral_v<Number>) {
    if (number != std::floor(number) || number < Limits::min() || number > Limits::max()) {
      fail("\"{:.80}\" needs whole numbers from {} to {}, got {}", key, +Limits::min(),
           +Limits::max(), number);
    }
  } else {
    // The limit is the largest float as it is printed with nine digits, which rounds it up a
    // little.
    expect(std::abs(number) <= 3.4028235e38, key, "within the range of float32", value);
  }
  return static_cast<Number>(number);
}

template <class Number>
std::vector<Number> read_numbers(const Json& list, std::string_view key) {
  expect(list.is_array(), key, "a list of numbers", list);
  std::vector<Number> numbers;
  numbers.reserve(list.size());
  for (const Json& value : list) numbers.push_back(read_number<Number>(value, key));
  return numbers;
}

std::string read_text(const Json& value, std::string_view key) {
  expect(value.is_string(), key, "text in quotes", value);
  return value.get<std::string>();
}

std::vector<std::string> read_texts(const Json& object, const char* key) {
  std::vector<std::string> texts;
  if (!object.contains(key)) return texts;
  expect(object[key].is_array(), key, "a list of names", object[key]);
  for (const Json& value : object[key]) texts.push_back(read_text(value, key));
  return texts;
}

OptionValue read_option(const Json& value, std::string_view key) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_float()) return value.get<double>();
  if (value.is_number()) {
    expect(!value.is_number_unsigned() || value.get<uint64_t>() <= INT64_MAX, key, "under 2^63",
           value);
    return value.get<int64_t>();
  }
  expect(value.is_array(), key, "a number, a word, true, false or a list", value);
  if (value.empty() || !value[0].is_array()) return read_numbers<int>(value, key);
  IntegerLists lists;
  for (const Json& list : value) lists.push_back(read_numbers<int>(list, key));
  return lists;
}

Options read_options(const Json& object, std::span<const std::string_view> fixed_keys) {
  Options options;
  for (const auto& item : object.items()) {
    if (contains(fixed_keys, item.key())) continue;
    // An option is never an object or a list of names. So this must be a misspelt fixed key.
    const Json& value = item.value();
    if (value.is_object() || (value.is_array() && !value.empty() && value[0].is_string())) {
      fail_unknown("key", item.key(), fixed_keys);
    }
    options[item.key()] = read_option(value, item.key());
  }
  return options;
}

Array read_json_array(const Json& object, std::string_view name) {
  expect(object.is_object(), name, R"(an object with "type", "dims" and "values")", object);
  for (const auto& item : object.items()) index_of("key", item.key(), array_keys);
  Array array{read_numbers<int>(required(object, "dims"), "dims"), {}};
  const std::string type = read_text(required(object, "type"), "type");
  choose_type(array.values, index_of("type", type, array_type_names));
  std::visit(
      [&]<class Number>(std::vector<Number>& values) {
        values = read_numbers<Number>(required(object, "values"), name);
      },
      array.values);
  return array;
}

Arrays read_arrays(const Json& owner) {
  Arrays arrays;
  if (!owner.contains("arrays")) return arrays;
  expect(owner["arrays"].is_object(), "arrays", "an object", owner["arrays"]);
  for (const auto& item : owner["arrays"].items()) {
    arrays[item.key()] = read_json_array(item.value(), item.key());
  }
  return arrays;
}

LayerDescription read_layer(const Json& layer, size_t number) try {
  expect(layer.is_object(), "layers", R"(a list of objects such as {"kind": "relu"})", layer);
  return {.kind = read_text(required(layer, "kind"), "kind"),
          .options = read_options(layer, layer_keys),
          .name = read_text(layer.value("name", Json("")), "name"),
          .inputs = read_texts(layer, "inputs"),
          .arrays = read_arrays(layer)};
} catch (const Error& error) {
  fail("layer {}: {}", number, error.what());
}

Column read_column(const Json& column) {
  expect(column.is_object(), "table", R"(a list of objects such as {"place": 0})", column);
  for (const auto& item : column.items()) index_of("key", item.key(), column_keys);
  const std::string role = read_text(column.value("role", Json("input")), "role");
  const Json offset = column.value("offset", Json(0)), ends = column.value("range", Json{0, 0});
  expect(offset.is_number(), "offset", "a number", offset);
  const std::vector<float> range = read_numbers<float>(ends, "range");
  expect(range.size() == 2, "range", "two numbers", ends);
  return {read_text(column.value("name", Json("")), "name"),
          read_number<int>(required(column, "place"), "place"),
          static_cast<ColumnRole>(index_of("role", role, column_role_names)),
          read_texts(column, "categories"),
          offset.get<double>(),
          read_text(column.value("unit", Json("")), "unit"),
          range[0],
          range[1]};
}

Recipe read_recipe(const Json& recipe) {
  expect(recipe.is_object(), "recipe", "an object", recipe);
  RecipeRecord record{read_options(recipe, recipe_keys), read_arrays(recipe)};
  const Json table = recipe.value("table", Json::array());
  expect(table.is_array(), "table", "a list", table);
  for (const Json& column : table) record.table.push_back(read_column(column));
  return recipe_of(record);
}

Json parse_within_limits(std::string_view text) {
  inspect_json(text);
  return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

// Two numbers are refused, as they could be a picture's height and width or a signal's channels
// and length.
Shape read_input(const Json& input) {
  if (input.is_number()) return {read_number<int>(input, "input")};
  expect(input.is_array() && (input.size() == 1 || input.size() == 3), "input",
         "[channels, height, width] or [values]", input);
  std::vector<int> sizes = read_numbers<int>(input, "input");
  sizes.resize(3, 1);
  return {sizes[0], sizes[1], sizes[2]};
}

}  // namespace

Recipe recipe_from_json(std::string_view text) { return read_recipe(parse_within_limits(text)); }

Options options_from_json(std::string_view text) {
  const Json root = parse_within_limits(text);
  if (!root.is_object()) fail(R"(it must hold one object, as {{"name": value, ...}})");
  Options options;
  for (const auto& item : root.items()) {
    const Json& value = item.value();
    expect(!value.is_structured(), item.key(), "a number, a word, true or false", value);
    options[item.key()] = read_option(value, item.key());
  }
  return options;
}

ModelFile from_json(std::string_view text) {
  const Json root = parse_within_limits(text);
  if (!root.is_object()) fail(R"(it must hold one object, as {{"input": [...], "layers": [...]}})");
  const int version = read_number<int>(root.value("version", Json(1)), "version");
  check_version(version);

  ModelFile file;
  ModelDescription& model = file.model;
  const Json frozen = root.value("frozen", Json(false));
  expect(frozen.is_boolean(), "frozen", "true or false", frozen);
  model.frozen = frozen.get<bool>();
  model.input = read_input(required(root, "input"));
  const Json& layers = required(root, "layers");
  expect(layers.is_array(), "layers", "a list", layers);
  for (const Json& layer : layers)
    model.layers.push_back(read_layer(layer, model.layers.size() + 1));
  model.classes = read_texts(root, "classes");
  model.columns = read_texts(root, "columns");
  model.options = read_options(root, model_keys);
  model.arrays = read_arrays(root);
  if (root.contains("recipe")) model.recipe = read_recipe(root["recipe"]);
  if (root.contains("training")) {
    const Json& training = root["training"];
    expect(training.is_object(), "training", "an object", training);
    file.training = {read_options(training, training_keys), read_arrays(training)};
  }
  upgrade(file, version);
  check_contents(file);
  return file;
}

}  // namespace tiny::detail
