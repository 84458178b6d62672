#include "steps.h"

namespace tiny::detail::data {
namespace {

void give_role(ColumnRole role, size_t place, Schema& schema) {
  if (role == ColumnRole::input) return schema.inputs.push_back(place);
  if (role == ColumnRole::label) return schema.labels.push_back(place);
  std::optional<size_t>& own = role == ColumnRole::time ? schema.time : schema.group;
  role == ColumnRole::ignored || own ? schema.ignored.push_back(place) : void(own = place);
}

// Finds, by name, the columns that were not inputs in the training table, and gives them their
// roles.
void take_known_names(const Table& table, const Recipe& recipe, Schema& schema) {
  const bool needs_labels = schema.labels.empty();
  for (const Column& column : recipe.table) {
    if (column.role == ColumnRole::input || column.name.empty()) continue;
    for (const size_t i : schema.free_columns(table)) {
      if (lowercase(table.columns[i].name) != lowercase(column.name)) continue;
      const bool is_spare_label = column.role == ColumnRole::label && !needs_labels;
      give_role(is_spare_label ? ColumnRole::ignored : column.role, i, schema);
      break;
    }
  }
  if (needs_labels && schema.labels.size() < columns_in_role(recipe, ColumnRole::label).size()) {
    for (const size_t i : std::exchange(schema.labels, {})) schema.ignored.push_back(i);
  }
  for (const size_t i : table.has_header ? schema.free_columns(table) : Places{}) {
    if (schema.labels.empty() && i == named_label(table.header())) schema.labels = {i};
    if (table.columns[i].name.empty() ||
        is_one_of(lowercase(table.columns[i].name), {"id", "index"})) {
      schema.ignored.push_back(i);
    }
  }
}

void match_by_name(Table& table, const Cells& wanted, const LoadOptions& options, Schema& schema) {
  schema.inputs = find_by_name(table, wanted, schema.free_columns(table));
  take_known_names(table, options.model.recipe, schema);
  const Places unknown = schema.free_columns(table);
  if (unknown.empty()) return;
  if (schema.labels.empty() && unknown.size() == 1 && wants_answers(options)) {
    schema.labels = unknown;
    table.note("no column is named \"label\", so {} is used as the label", table.name(unknown[0]));
  } else {
    table.note("{} {} not in the training data, so left out", table.names(unknown),
               unknown.size() == 1 ? "was" : "were");
  }
}

// The training table's columns, in order. The recipe does not list a picture's pixels, so they are
// put into the places that no listed column has.
std::vector<Column> all_columns(const Recipe& recipe, const std::optional<Shape>& input) {
  std::vector<Column> columns = recipe.table;
  const bool lists_inputs = !columns_in_role(recipe, ColumnRole::input).empty();
  for (int place = 0, pixels = 0; !lists_inputs && input && pixels < input->size(); ++place) {
    const auto is_here = [&](const Column& column) { return column.place == place; };
    if (std::any_of(recipe.table.begin(), recipe.table.end(), is_here)) continue;
    columns.push_back({.place = place});
    ++pixels;
  }
  return columns;
}

// Whether the cells show that this column cannot be the training table's column `known`.
bool cannot_be(const TableColumn& column, const Column& known, const ModelInfo& model) {
  if (known.role == ColumnRole::label) {
    const auto is_word = [](const std::string& name) { return !to_number(category_key(name)); };
    return column.count_numbers() > 0 && !model.classes.empty() &&
           std::all_of(model.classes.begin(), model.classes.end(), is_word);
  }
  // A first column that counts the rows is a new column, if training saw no such numbers there.
  const double last = static_cast<double>(column.rows()) - 1 + column.number(0);
  return known.role == ColumnRole::input && known.place == 0 && known.low < known.high &&
         column.number(0) <= 1 && column.number(column.rows() - 1) == last &&
         trend_of(column) == Trend::time && (column.number(0) < known.low || last > known.high);
}

// Matches the columns by their order. The table may have all of the training table's columns, or
// lack the labels, the other columns that are not inputs, or both.
void match_by_place(Table& table, const LoadOptions& options, Schema& schema) {
  take_known_names(table, options.model.recipe, schema);
  // Empty columns at the end are missing values, or come from an extra separator.
  Places places = schema.free_columns(table);
  const size_t filled = places.size();
  for (size_t i = filled ? places.back() + 1 : 0; i < table.columns.size() && !table.has_header;
       ++i) {
    if (table.columns[i].is_empty() && !contains(schema.ignored, i)) places.push_back(i);
  }
  const std::vector<Column> known = all_columns(options.model.recipe, options.input);
  std::vector<Schema> readings;
  size_t best =
      0;  // the table's own number of columns if that fits, or else the smallest that fits
  for (const auto& [with_labels, with_others] :
       {std::pair{true, true}, {true, false}, {false, true}, {false, false}}) {
    std::vector<int> layout;  // the places that its columns had in training
    for (const Column& column : known) {
      const bool is_there =
          column.role == ColumnRole::label ? with_labels && schema.labels.empty() : with_others;
      if (column.role == ColumnRole::input || is_there) layout.push_back(column.place);
    }
    std::sort(layout.begin(), layout.end());
    Schema reading = schema;
    bool fits = layout.size() >= filled && layout.size() <= places.size();
    for (size_t k = 0; fits && k < known.size(); ++k) {
      const auto found = std::lower_bound(layout.begin(), layout.end(), known[k].place);
      if (found == layout.end() || *found != known[k].place) continue;
      const size_t place = places[found - layout.begin()];
      fits = !cannot_be(table.columns[place], known[k], options.model);
      give_role(known[k].role, place, reading);
    }
    if (fits && !readings.empty() && best < places.size() && layout.size() < best) readings.clear();
    if (fits && readings.empty()) best = layout.size();
    if (fits && layout.size() == best) readings.push_back(std::move(reading));
  }
  if (readings.empty() && filled > 0 && trend_of(table.columns[places[0]]) == Trend::time) {
    table.fail({"its columns are not those of the training data; if ", table.name(places[0]),
                " only counts the rows, add ",
                Option{"ignored_columns", {std::to_string(places[0] + 1)}}});
  }
  if (readings.empty()) {
    table.fail({fmt::format("expected the {} columns of the training data, or its inputs alone, "
                            "found {} other columns",
                            known.size(), table.columns.size()),
                "; correct it, or leave columns out with ", Option{"ignored_columns"}});
  }
  if (readings.front().inputs != readings.back().inputs) {
    table.fail(
        {"it lacks either the training table's labels or its ignored columns; say what its extra "
         "columns are with ",
         Option{"label_columns"}, " or ", Option{"ignored_columns"}});
  }
  schema = readings.front();
}

}  // namespace

Cells names_of(const std::vector<Column>& columns) {
  Cells names;
  for (const Column& column : columns) names.push_back(column.name);
  return names;
}

Places find_by_name(const Table& table, const Cells& wanted, const Places& among) {
  std::multimap<std::string, size_t> places;
  for (const size_t i : among) places.emplace(lowercase(table.columns[i].name), i);
  Places found;
  for (const std::string& name : wanted) {
    const auto [first, end] = places.equal_range(lowercase(name));
    const auto exact = std::find_if(
        first, end, [&](const auto& entry) { return table.columns[entry.second].name == name; });
    const auto place = exact != end ? exact : first;
    if (place == end) {
      table.fail("expected the column {}, as in the training data, found none; add or rename it",
                 excerpt(name));
    }
    found.push_back(place->second);
    places.erase(place);
  }
  return found;
}

bool match_to_model(Table& table, const LoadOptions& options, Schema& schema) {
  const ModelInfo& model = options.model;
  const auto inputs = columns_in_role(model.recipe, ColumnRole::input);
  const Cells names = inputs.empty() ? model.columns : names_of(inputs);
  if (table.has_header && !names.empty() && !contains(names, "")) {
    match_by_name(table, names, options, schema);
  } else if (!inputs.empty() || (!model.recipe.table.empty() && options.input)) {
    match_by_place(table, options, schema);
  } else {
    return false;
  }
  return true;
}

}  // namespace tiny::detail::data
