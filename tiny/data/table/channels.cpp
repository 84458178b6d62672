// Decides which columns of a recording are its channels, and which are its label, time and group.
#include <algorithm>
#include <cmath>

#include "recordings.h"

namespace tiny::detail::data {
namespace {

// How often a column's cell differs from the cell above it.
struct Changes {
  int64_t rows = 0, within_files = 0, between_files = 0;
  int64_t at_starts = 0;  // those within a file that come where a recording begins
};

bool holds_whole_numbers(const TableColumn& column) {
  for (int64_t row = 0; row < column.rows(); ++row) {
    if (column.number(row) != std::floor(column.number(row))) return false;
  }
  return content_of(column) == Content::numbers;
}

// Judges the columns of the first log. It also looks at the other logs that have the same columns.
class ChannelJudge {
 public:
  ChannelJudge(std::span<const Log> logs, PathClasses classes, const Windowing& windowing,
               const LoadOptions& options)
      : table_(logs[0].table),
        classes_(classes),
        windowing_(windowing),
        options_(options),
        schema_(named_roles(table_, options)),
        numbers_(std::exchange(schema_.inputs, {})) {
    for (const Log& log : logs) {
      if (log.table.columns.size() == table_.columns.size() &&
          log.table.header() == table_.header())
        tables_.push_back(&log.table);
    }
  }

  // If there are only as many columns as the model has channels, they are all channels.
  Schema judge(std::optional<int> wanted) {
    const Task task = options_.model.task;
    const bool forecasts = windowing_.horizon > 0;
    const int64_t known = forecasts ? std::ssize(schema_.labels) : 0;
    if (std::ssize(schema_.free_columns(table_)) + known != wanted.value_or(1)) {
      take_named_label();
      set_aside_identifiers(table_, options_, schema_);
      for (const size_t i : numbers_) std::erase(schema_.ignored, i);
      if (windowing_.length > 0 && task != Task::regress) find_classes();
      find_time();
      if (windowing_.length > 0) set_aside_steady();
    }
    Places channels = schema_.free_columns(table_);
    if (std::ssize(channels) != wanted) {
      std::erase_if(channels, [&](size_t i) { return content(i) != Content::numbers; });
    }
    if (task == Task::regress && windowing_.length > 0 && schema_.labels.empty() &&
        options_.needs_answers && !channels.empty()) {
      schema_.labels = {find_label(table_, channels, options_).value_or(channels.back())};
      std::erase(channels, schema_.labels[0]);
    }
    if (forecasts) channels.insert(channels.end(), schema_.labels.begin(), schema_.labels.end());
    std::sort(channels.begin(), channels.end());
    if (channels.empty()) table_.fail("expected a column of numbers for each channel, found none");
    schema_.inputs = channels;
    return schema_;
  }

 private:
  Content content(size_t column) const { return content_of(table_.columns[column]); }

  Places open_columns() const {
    Places columns = schema_.free_columns(table_);
    std::erase_if(columns, [&](size_t i) { return contains(numbers_, i); });
    return columns;
  }

  std::vector<bool> starts_in(const Table& table) const {
    const bool has_classes = options_.model.task != Task::regress;
    std::vector<bool> starts =
        where_recordings_begin(table, schema_, has_classes ? Task::classify : Task::regress);
    starts.resize(table.rows());
    int64_t blanks = 0;
    for (int64_t row = 0; row < table.rows(); ++row) blanks += follows_blank_line(table, row);
    for (int64_t row = 0; row < table.rows() && 2 * blanks < table.rows() - 1; ++row) {
      if (follows_blank_line(table, row)) starts[row] = true;
    }
    return starts;
  }

  Changes changes_of(size_t place) const {
    Changes changes;
    std::optional<std::string> last_cell;
    for (const Table* table : tables_) {
      const TableColumn& column = table->columns[place];
      const std::vector<bool> starts = starts_in(*table);
      for (int64_t row = 1; row < column.rows(); ++row) {
        if (column.word(row) == column.word(row - 1) &&
            column.number(row) == column.number(row - 1))
          continue;
        ++changes.within_files;
        changes.at_starts += starts[row];
      }
      changes.rows += column.rows();
      changes.between_files += last_cell && last_cell != column.text(0);
      last_cell = column.text(column.rows() - 1);
    }
    return changes;
  }

  // In a recording, a column "y" is an axis of the sensor, and not a label.
  void take_named_label() {
    std::optional<size_t> label = named_label(table_.header());
    if (options_.model.task == Task::reconstruct && anomaly_column(table_))
      label = anomaly_column(table_);
    if (!label || lowercase(table_.columns[*label].name) == "y" ||
        !contains(open_columns(), *label))
      return;
    const bool is_used =
        schema_.labels.empty() && windowing_.length > 0 && classes_ != PathClasses::pattern;
    (is_used ? schema_.labels : schema_.ignored).push_back(*label);
  }

  // A class lasts for a window or longer. So its column changes seldom. It holds words, or it is
  // the first or the last column and holds whole numbers.
  void find_classes() {
    const Places open = open_columns();
    Places words, codes;
    for (const size_t i : open) {
      const TableColumn& column = table_.columns[i];
      const bool has_words = content(i) == Content::categories || content(i) == Content::text;
      const bool is_code = (i == open.front() || i == open.back()) && holds_whole_numbers(column);
      if (is_surely_time(column) || !(has_words || is_code)) continue;
      const Changes changes = changes_of(i);
      const bool paths_tell = classes_ > (has_words ? PathClasses::file_names : PathClasses::none);
      const int64_t count = changes.within_files + (paths_tell ? 0 : changes.between_files);
      if (count > 0 && count * std::max(windowing_.length, 8) < changes.rows)
        (has_words ? words : codes).push_back(i);
    }
    if (options_.model.task == Task::reconstruct) {
      if (schema_.labels.empty() && words.size() == 1) schema_.labels = words;
      if (open.size() > codes.size())
        schema_.ignored.insert(schema_.ignored.end(), codes.begin(), codes.end());
      return;
    }
    if (!schema_.labels.empty() || classes_ == PathClasses::pattern) return;
    const Places& best = words.empty() && classes_ != PathClasses::folders ? codes : words;
    if (best.size() > 1) {
      table_.fail({"both ", table_.name(best.front()), " and ", table_.name(best.back()),
                   " could be the label; say which with ", Option{"label_columns"}});
    }
    if (words.empty() && !best.empty() && classes_ == PathClasses::file_names) {
      const std::string number = std::to_string(best[0] + 1);
      table_.fail({"the class could be in ", table_.name(best[0]), " or in the file's name; add ",
                   Option{"label_columns", {number}}, ", or ", Option{"number_columns", {number}},
                   " if that column is a channel"});
    }
    schema_.labels = best;
  }

  // A sensor's reading may rise by chance in one file, but a time rises in all of them.
  Trend trend_in_all(size_t column) const {
    Trend trend = trend_of(table_.columns[column], starts_in(table_));
    for (const Table* table : tables_) {
      if (trend == Trend::none) break;
      if (table->rows() >= 8)
        trend = std::min(trend, trend_of(table->columns[column], starts_in(*table)));
    }
    return trend;
  }

  // Of several times, the one whose clock ticks most often is used.
  void find_time() {
    if (!options_.time_column.empty()) return;
    Places times, numbers;
    for (const size_t i : open_columns()) {
      if (is_surely_time(table_.columns[i])) times.push_back(i);
      if (content(i) == Content::numbers) numbers.push_back(i);
    }
    const auto is_time = [&](size_t i) { return contains(times, i); };
    const bool has_channel =
        !numbers_.empty() || (windowing_.horizon > 0 && !schema_.labels.empty());
    if (!has_channel && std::all_of(numbers.begin(), numbers.end(), is_time)) {
      std::erase_if(times, [&](size_t i) { return contains(numbers, i); });
    } else if (std::none_of(numbers.begin(), numbers.end(), is_time) &&
               numbers.size() + has_channel > 1) {
      // No name says which column of numbers is the time. Later columns may rise by chance.
      for (const size_t i : numbers) {
        const Trend trend = trend_in_all(i);
        if (trend == Trend::none || (trend == Trend::sorted && windowing_.length > 0)) continue;
        (trend == Trend::time ? times : schema_.ignored).push_back(i);
        break;
      }
    }
    int64_t most_ticks = -1;
    for (const size_t i : times) {
      const int64_t ticks = times.size() > 1 ? changes_of(i).within_files : 0;
      if (ticks > most_ticks) std::tie(schema_.time, most_ticks) = std::pair(i, ticks);
    }
    std::erase(times, schema_.time);
    schema_.ignored.insert(schema_.ignored.end(), times.begin(), times.end());
  }

  // A column that changes mostly from one recording to the next is no sensor. Without a header, the
  // first such column of whole numbers is the group, such as a person's number.
  void set_aside_steady() {
    for (const size_t i : open_columns()) {
      if (content(i) != Content::numbers) continue;
      const auto [rows, within_files, between_files, at_starts] = changes_of(i);
      if (at_starts + between_files <= within_files - at_starts) continue;
      const bool is_group = !table_.has_header && !schema_.group && options_.group_column.empty() &&
                            holds_whole_numbers(table_.columns[i]);
      is_group ? void(schema_.group = i) : schema_.ignored.push_back(i);
    }
  }

  const Table& table_;
  std::vector<const Table*> tables_;
  PathClasses classes_;
  const Windowing& windowing_;
  const LoadOptions& options_;
  Schema schema_;
  Places numbers_;  // the columns that the user has named as channels
};

// The channels come first. A forecast's label is listed twice, because it is also a channel.
std::vector<Column> list_columns(const Table& table, const Schema& schema) {
  std::vector<Column> columns;
  const auto add = [&](size_t i, ColumnRole role) {
    const std::string& name = table.columns[i].name;
    columns.push_back({is_utf8(name) ? name : "", static_cast<int>(i), role});
  };
  for (const size_t i : schema.inputs) add(i, ColumnRole::input);
  auto label = schema.labels.begin();  // the labels keep the order of the model's outputs
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (contains(schema.labels, i)) {
      add(*label++, ColumnRole::label);
    } else if (!contains(schema.inputs, i)) {
      add(i, i == schema.time    ? ColumnRole::time
             : i == schema.group ? ColumnRole::group
                                 : ColumnRole::ignored);
    }
  }
  return columns;
}

// Finds the recipe's columns by their names, or else by their places. Returns nothing if the table
// has no names and another number of columns.
std::optional<Schema> match_channels(const Table& table, const Recipe& recipe,
                                     const LoadOptions& options) {
  const std::vector<Column> channels = columns_in_role(recipe, ColumnRole::input);
  const bool by_name = table.has_header && !channels[0].name.empty();
  const auto by_place = [](const Column& a, const Column& b) { return a.place < b.place; };
  const int width = std::max_element(recipe.table.begin(), recipe.table.end(), by_place)->place + 1;
  if (!by_name && std::ssize(table.columns) != width) return std::nullopt;

  Schema schema = named_roles(table, options);
  schema.inputs.clear();
  const Places all = Schema().free_columns(table);
  if (by_name) schema.inputs = find_by_name(table, names_of(channels), all);
  const bool needs_labels = schema.labels.empty();
  for (const Column& column : recipe.table) {
    const auto found = std::find_if(all.begin(), all.end(), [&](size_t i) {
      return by_name ? lowercase(table.columns[i].name) == lowercase(column.name)
                     : i == static_cast<size_t>(column.place);
    });
    if (column.role == ColumnRole::input && !by_name) schema.inputs.push_back(column.place);
    if (found == all.end() || contains(schema.ignored, *found)) continue;
    if (column.role == ColumnRole::label && needs_labels) schema.labels.push_back(*found);
    if (column.role == ColumnRole::time && options.time_column.empty()) schema.time = *found;
    if (column.role == ColumnRole::group && options.group_column.empty()) schema.group = *found;
  }
  if (!schema.group) set_aside_identifiers(table, options, schema);
  for (const size_t i : schema.free_columns(table)) {
    const bool needs_time = !schema.time && options.time_column.empty();
    if (needs_time && is_surely_time(table.columns[i])) schema.time = i;
    const bool needs_marks = schema.labels.empty() && options.model.task == Task::reconstruct;
    if (needs_marks && (i == anomaly_column(table) || i == named_label(table.header())))
      schema.labels = {i};
  }
  return schema;
}

// Reads the columns in this role as numbers. With `learns`, the recipe's columns get their units.
void read_role(Log& log, ColumnRole role, bool learns, const LoadOptions& options, Recipe& recipe) {
  const Places& places = role == ColumnRole::input ? log.schema.inputs : log.schema.labels;
  size_t next = 0;
  for (Column& column : recipe.table) {
    if (column.role != role || next == places.size()) continue;
    read_as_numbers(log.table, places[next], options, column);
    if (learns && column.unit.empty()) column.unit = log.table.columns[places[next]].unit;
    ++next;
  }
  for (; next < places.size(); ++next) read_as_numbers(log.table, places[next], options);
}

}  // namespace

bool is_surely_time(const TableColumn& column) {
  const Content content = content_of(column);
  return content == Content::dates || (content != Content::categories && names_time(column.name));
}

std::vector<Column> find_channels(std::span<Log> logs, PathClasses classes,
                                  const Windowing& windowing, const LoadOptions& options) {
  Recipe recipe{.table = options.model.recipe.table};
  for (size_t n = 0; n < logs.size(); ++n) {
    Log& log = logs[n];
    const auto known = static_cast<int>(columns_in_role(recipe, ColumnRole::input).size());
    const std::optional<Schema> matched =
        known > 0 ? match_channels(log.table, recipe, options) : std::nullopt;
    const std::optional<int> wanted = known > 0       ? std::optional(known)
                                      : options.input ? std::optional(options.input->channels)
                                                      : std::nullopt;
    const std::span<const Log> alike = known > 0 ? logs.subspan(n, 1) : logs;
    log.schema =
        matched ? *matched : ChannelJudge(alike, classes, windowing, options).judge(wanted);
    if (const int64_t found = std::ssize(log.schema.inputs); wanted && found != wanted) {
      log.table.fail({fmt::format("expected {} channel(s), found {}", *wanted, found),
                      "; correct it, or leave columns out with ", Option{"ignored_columns"}});
    }
    if (known == 0) recipe.table = list_columns(log.table, log.schema);
    const bool learns = n == 0 && teaches_recipe(options);
    read_role(log, ColumnRole::input, learns, options, recipe);
    if (options.model.task == Task::regress)
      read_role(log, ColumnRole::label, learns, options, recipe);
    read_times(log);
    for (Column& column : recipe.table) {
      if (known == 0 && column.role == ColumnRole::time) column.unit = log.time_unit;
    }
  }
  return recipe.table;
}

}  // namespace tiny::detail::data
