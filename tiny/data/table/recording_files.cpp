// Reads the files of a folder of recordings. A recording is one file, or a folder with a file for
// each sensor, as the logging apps of phones save it.
#include <algorithm>
#include <set>

#include "../../training/progress.h"
#include "../formats/layout.h"
#include "../formats/limits.h"
#include "recordings.h"

namespace tiny::detail::data {
namespace {

// Returns nothing if the table has no time.
std::vector<double> sensor_times(const Table& table) {
  Log log{table};
  for (size_t i = 0; i < table.columns.size() && !log.schema.time; ++i) {
    if (is_surely_time(table.columns[i])) log.schema.time = i;
  }
  read_times(log);
  return log.times;
}

// For each row of `first`, the latest row of `other` that is not later.
std::vector<int64_t> rows_at_same_times(const Table& first, const Table& other) {
  const std::vector<double> own = sensor_times(first), others = sensor_times(other);
  const bool has_times = !own.empty() && !others.empty();
  if (has_times ? !std::is_sorted(others.begin(), others.end()) || others.front() > own.back() ||
                      others.back() < own.front()
                : first.rows() != other.rows()) {
    other.fail(
        "it cannot be joined to {}; give both files times that rise and overlap, or the same "
        "number of rows",
        first.file);
  }
  std::vector<int64_t> rows(first.rows());
  for (int64_t row = 0; row < first.rows(); ++row) {
    rows[row] = has_times ? std::upper_bound(others.begin() + 1, others.end(), own[row]) -
                                others.begin() - 1
                          : row;
  }
  return rows;
}

bool is_sensor_axis(const TableColumn& column) {
  return content_of(column) == Content::numbers && !is_surely_time(column) &&
         !names_group(column.name) && !numbers_the_rows(column) &&
         !is_one_of(lowercase(column.name), {"label", "class"});
}

// One table with the rows of the first sensor. Its channels have names such as "Gyroscope.x".
Table join_sensors(const std::vector<fs::path>& files, const LoadOptions& options) {
  Table joined = read_table(Source(files[0], max_table_bytes), options);
  const auto full_name = [](const fs::path& file, const TableColumn& column) {
    return file.stem().string() + "." + column.name;
  };
  std::vector<TableColumn> added;
  for (const fs::path& file : std::span(files).subspan(1)) {
    const Table other = read_table(Source(file, max_table_bytes), options);
    const std::vector<int64_t> rows = rows_at_same_times(joined, other);
    for (const TableColumn& column : other.columns) {
      if (other.has_header ? !is_sensor_axis(column) : trend_of(column) == Trend::time) continue;
      TableColumn& copy = added.emplace_back();
      if (joined.has_header) copy.name = full_name(file, column);
      for (const int64_t row : rows) copy.add(column.text(row), missing_cells(options));
    }
  }
  for (TableColumn& column : joined.columns) {
    if (!added.empty() && is_sensor_axis(column)) column.name = full_name(files[0], column);
  }
  joined.columns.insert(joined.columns.end(), added.begin(), added.end());
  joined.file = files[0].parent_path().string();
  return joined;
}

bool is_same_folder(const fs::path& a, const fs::path& b) { return a / "" == b / ""; }

// Folders named walk-1, walk-2 and run-1 are recordings of two classes, if each holds one
// recording.
void take_numbers_off_classes(std::span<Log> logs) {
  std::set<std::string> names, classes;
  for (const Log& log : logs) {
    const std::string name = class_in_name(log.path_class);
    if (name.empty() || name == log.path_class || !names.insert(log.path_class).second) return;
    classes.insert(name);
  }
  if (classes.size() == 1 || classes.size() == names.size()) return;
  for (Log& log : logs) log.path_class = class_in_name(log.path_class);
}

}  // namespace

std::vector<Log> read_logs(const fs::path& folder, Samples& listed, const LoadOptions& options) {
  // Files such as day9.csv and day10.csv are read in the order of their numbers.
  std::vector<size_t> order(listed.sources.size());
  for (size_t i = 0; i < order.size(); ++i) order[i] = i;
  if (cuts_windows(options)) {
    const auto key = [&](size_t i) {
      return std::pair(numbers_in_name(listed.sources[i]), listed.sources[i]);
    };
    std::sort(order.begin(), order.end(), [&](size_t a, size_t b) { return key(a) < key(b); });
  }
  const bool has_pattern = !options.model.recipe.patterns.label.empty();
  std::map<fs::path, std::vector<fs::path>> sensors;  // of each folder
  const auto has_sensors = [&](const fs::path& place) {
    const auto [entry, is_new] = sensors.try_emplace(place);
    if (is_new) entry->second = sensor_files_in(place);
    return !entry->second.empty();
  };
  std::set<fs::path> joined;
  std::vector<fs::path> left_out;
  std::vector<Log> logs;
  Progress progress("Reading the recordings", static_cast<double>(order.size()));
  for (const size_t i : order) {
    progress.advance(1);
    const fs::path file = listed.sources[i];
    fs::path owner = file.parent_path();
    if (!has_sensors(owner) && !is_same_folder(owner, folder)) owner = owner.parent_path();
    const bool is_in_sensors = has_sensors(owner);
    if (is_in_sensors && !contains(sensors[owner], file)) left_out.push_back(file);
    if (is_in_sensors && !joined.insert(owner).second) continue;
    Log& log =
        logs.emplace_back(Log{is_in_sensors ? join_sensors(sensors[owner], options)
                                            : read_table(Source(file, max_table_bytes), options)});
    log.path_class =
        is_in_sensors && !has_pattern && is_same_folder(owner, folder)
            ? class_in_name(owner)
            : listed.classes[static_cast<size_t>(listed.answers.numbers[static_cast<int64_t>(i)])];
    if (!listed.keys.values.empty()) log.path_group = listed.keys.values[i];
  }
  const auto is_known = [&](const Log& log) {
    return contains(options.model.classes, log.path_class);
  };
  if (!has_pattern && std::none_of(logs.begin(), logs.end(), is_known))
    take_numbers_off_classes(logs);
  for (Log& log : logs) {
    const std::string name = class_in_name(log.path_class);
    if (!is_known(log) && contains(options.model.classes, name)) log.path_class = name;
  }
  if (!left_out.empty()) {
    listed.notes.push_back(
        fmt::format("{}: left out {} file(s) that are not named after a sensor, such as {}",
                    folder.string(), left_out.size(), left_out[0].string()));
  }
  return logs;
}

PathClasses path_classes_of(const fs::path& folder, std::span<const Log> logs,
                            const LoadOptions& options) {
  if (!options.model.recipe.patterns.label.empty()) return PathClasses::pattern;
  const auto differs = [&](const Log& log) { return log.path_class != logs[0].path_class; };
  const fs::path first = logs[0].table.file;
  const bool is_loose = !is_directory(first) && is_same_folder(first.parent_path(), folder);
  if (std::none_of(logs.begin(), logs.end(), differs) && (is_loose || teaches_recipe(options)))
    return PathClasses::none;
  return is_loose ? PathClasses::file_names : PathClasses::folders;
}

}  // namespace tiny::detail::data
