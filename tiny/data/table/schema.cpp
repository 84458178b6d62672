#include "steps.h"

namespace tiny::detail::data {
namespace {

size_t find_column(const Table& table, const std::string& wanted) {
  const Cells header = table.header();
  const std::string lower = lowercase(wanted);
  const std::optional<int> number = class_number(wanted);
  const size_t count = table.columns.size();
  auto found = std::find(header.begin(), header.end(), wanted);
  if (found == header.end()) {
    found = std::find_if(header.begin(), header.end(),
                         [&](const std::string& name) { return lowercase(name) == lower; });
  }
  // A number counts from 1, even where pandas has named the columns 0, 1, 2...
  if (number && *number >= 1 && static_cast<size_t>(*number) <= count) return *number - 1;
  if (found != header.end()) return found - header.begin();
  if (const Places all = Schema().free_columns(table);
      !all.empty() && is_one_of(lower, {"first", "last"})) {
    return lower == "first" ? 0 : all.back();
  }
  Cells names;
  for (const std::string& name : header) names.push_back(excerpt(name));
  table.fail("it has no column {}; give a number from 1 to {}, first or last{}", excerpt(wanted),
             count, header.empty() ? ", as it has no header" : ", or one of " + some_of(names, 12));
}

bool is_rising_year(const TableColumn& column) {
  if (lowercase(column.name) != "year") return false;
  for (int64_t row = 1; row < column.rows(); ++row) {
    if (column.number(row) < column.number(row - 1)) return false;
  }
  return column.number(0) < column.number(column.rows() - 1);
}

// The first time column decides the split, and other time columns are ignored. A column of rising
// numbers counts as a time only if `needed` other columns are left. Otherwise it is an input.
void set_aside_times(const Table& table, const LoadOptions& options, const Places& inputs,
                     int64_t needed, Schema& schema) {
  if (options.time_column == "none") return;
  const std::vector<bool> restarts = where_recordings_begin(table, schema, options.model.task);
  Places times = schema.free_columns(table);
  int64_t others = 0;
  const Cells header = table.header();
  const bool has_months = std::any_of(header.begin(), header.end(), [](const std::string& name) {
    return lowercase(name) == "month";
  });
  std::erase_if(times, [&](size_t i) {
    const TableColumn& column = table.columns[i];
    const Trend trend = contains(inputs, i) ? Trend::none : trend_of(column, restarts);
    // If the classes come one after another, a model could read the class from a time among its
    // inputs.
    if (trend == Trend::sorted && !restarts.empty() && !schema.labels.empty() && !schema.time &&
        options.model.task == Task::classify &&
        20 * std::count(restarts.begin(), restarts.end(), true) < table.rows()) {
      const std::string number = std::to_string(i + 1);
      table.fail({table.name(i), " may be a time, or the table may be sorted by it; add ",
                  Option{"time_column", {number}}, " or ", Option{"number_columns", {number}}});
    }
    const bool is_time =
        trend == Trend::time || (has_months && !contains(inputs, i) && is_rising_year(column));
    others += !is_time && content_of(column) != Content::text;
    return !is_time;
  });
  for (const size_t i : times) {
    if (others < needed && table.columns[i].count_words() == 0) continue;
    schema.time ? schema.ignored.push_back(i) : void(schema.time = i);
  }
}

// A column that marks anomalies is the label, unless the user or the model takes it as an input.
void take_anomaly_column(const Table& table, const LoadOptions& options, const Places& numbers,
                         Schema& schema) {
  const std::optional<size_t> marks = anomaly_column(table);
  if (!marks || !schema.labels.empty() || contains(numbers, *marks)) return;
  const Cells inputs = names_of(columns_in_role(options.model.recipe, ColumnRole::input));
  if (contains(schema.free_columns(table), *marks) && !contains(inputs, table.columns[*marks].name))
    schema.labels = {*marks};
}

}  // namespace

Places Schema::free_columns(const Table& table) const {
  std::vector<bool> is_taken(table.columns.size());
  for (const Places* taken : {&labels, &inputs, &ignored}) {
    for (const size_t i : *taken) is_taken[i] = true;
  }
  Places columns;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (!is_taken[i] && i != time && i != group) columns.push_back(i);
  }
  // A separator at the end of each row does not add a column.
  while (!table.has_header && !columns.empty() && table.columns[columns.back()].is_empty()) {
    columns.pop_back();
  }
  return columns;
}

std::vector<bool> where_recordings_begin(const Table& table, const Schema& schema, Task task) {
  Places columns = task == Task::classify ? schema.labels : Places{};
  if (schema.group) columns.push_back(*schema.group);
  std::vector<bool> begins(table.rows());
  for (const size_t i : columns) {
    const TableColumn& column = table.columns[i];
    for (int64_t row = 1; row < table.rows(); ++row) {
      if (column.word(row) != column.word(row - 1) ||
          column.number(row) != column.number(row - 1)) {
        begins[row] = true;
      }
    }
  }
  // If the class changes very often, the rows are not recordings, and no row is marked.
  return 4 * std::count(begins.begin(), begins.end(), true) > table.rows() ? std::vector<bool>{}
                                                                           : begins;
}

Schema named_roles(const Table& table, const LoadOptions& options) {
  Places named;
  const auto find = [&](const Cells& names) {
    Places columns;
    for (const std::string& name : says_none(names) ? Cells{} : names) {
      if (name.empty()) continue;
      const size_t column = columns.emplace_back(find_column(table, name));
      if (contains(named, column))
        table.fail("{} is given two roles; choose one", table.name(column));
      named.push_back(column);
    }
    return columns;
  };
  const Places labels = find(options.label_columns);
  named.clear();  // a label may also be named among the categories
  Schema schema{.labels = labels,
                .inputs = find(options.number_columns),
                .categorical = find(options.category_columns),
                .ignored = find(options.ignored_columns)};
  for (const size_t i : labels) {
    if (contains(schema.ignored, i)) table.fail("{} is given two roles; choose one", table.name(i));
  }
  named.insert(named.end(), labels.begin(), labels.end());
  for (const size_t i : find({options.time_column})) schema.time = i;
  for (const size_t i : find({options.group_column})) schema.group = i;
  if (schema.labels.size() > 1 && options.model.task == Task::classify) {
    table.fail({"a classifier has one label, got ", table.names(schema.labels),
                "; name one, or add ", Option{"task", {"regress"}}});
  }
  return schema;
}

void set_aside_identifiers(const Table& table, const LoadOptions& options, Schema& schema) {
  for (const size_t i : table.has_header ? schema.free_columns(table) : Places{}) {
    if (contains(schema.categorical, i)) continue;
    const TableColumn& column = table.columns[i];
    if (names_group(column.name) && options.group_column != "none") {
      if (schema.group && options.group_column.empty()) {
        table.fail({"both ", table.name(*schema.group), " and ", table.name(i),
                    " could be the group; say which with ", Option{"group_column"}});
      }
      schema.group ? schema.ignored.push_back(i) : void(schema.group = i);
    } else if (numbers_the_rows(column)) {
      schema.ignored.push_back(i);
    }
  }
}

Schema choose_schema(Table& table, const LoadOptions& options) {
  Schema schema = named_roles(table, options);
  const Places numbers = std::exchange(schema.inputs, {});
  if (options.model.task == Task::reconstruct) take_anomaly_column(table, options, numbers, schema);
  if (match_to_model(table, options, schema)) return schema;

  bool needs_label = options.label_columns.empty();
  const std::optional<size_t> named = named_label(table.header());
  if (needs_label && named && contains(schema.free_columns(table), *named)) {
    (schema.labels.empty() ? schema.labels : schema.ignored).push_back(*named);
    needs_label = false;
  }
  // A trained model that lists no columns takes all the numbers, whatever they look like.
  const bool teaches = teaches_recipe(options);
  set_aside_identifiers(table, teaches ? options : LoadOptions{.group_column = "none"}, schema);
  for (const size_t i : numbers) {
    std::erase(schema.ignored, i);
    if (schema.group == i) schema.group.reset();
  }
  Places chosen = numbers;
  chosen.insert(chosen.end(), schema.categorical.begin(), schema.categorical.end());
  if (needs_label) {
    if (teaches) set_aside_times(table, options, chosen, 2, schema);
    Places columns = schema.free_columns(table);
    std::erase_if(columns, [&](size_t i) {
      return !teaches && content_of(table.columns[i]) == Content::dates;
    });
    // Beside a column that marks anomalies, another column of labels is no input either.
    if (const auto label = find_label(table, columns, options))
      (schema.labels.empty() ? schema.labels : schema.ignored).push_back(*label);
  }
  if (teaches) set_aside_times(table, options, chosen, 1, schema);

  for (const size_t i : schema.free_columns(table)) {
    const TableColumn& column = table.columns[i];
    const Content content = contains(numbers, i)              ? Content::numbers
                            : contains(schema.categorical, i) ? Content::categories
                                                              : content_of(column);
    const bool is_category = content == Content::categories && teaches;
    if (content == Content::numbers || is_category || (!teaches && column.is_empty()))
      schema.inputs.push_back(i);
    if (is_category) schema.categorical.push_back(i);
  }
  if (schema.inputs.empty()) {
    table.fail("expected numbers or categories beside the labels, found none; add columns of them");
  }
  // For a model of pictures, the names tell the pixels' places. Some tools put p10 before p2.
  if (!teaches && are_one_series(table, schema.inputs)) {
    std::stable_sort(schema.inputs.begin(), schema.inputs.end(), [&](size_t a, size_t b) {
      return numbers_in_name(table.columns[a].name) < numbers_in_name(table.columns[b].name);
    });
  }
  return schema;
}

}  // namespace tiny::detail::data
