// The steps from rows to samples, in order.
#pragma once

#include <span>

#include "../formats/formats.h"
#include "table.h"

namespace tiny::detail::data {

using Places = std::vector<size_t>;  // of columns in a table

// header.cpp: reads past titles, the header and a row of units, and leaves the first sample in
// `row`.
Cells read_header(CsvRows& rows, std::optional<Row>& row, const ModelInfo& model, Table& notes);
// The column called "label", "target" or the like. "class" counts only at an end of the table.
std::optional<size_t> named_label(const Cells& header);
bool names_classes(std::string_view name);
// Whether these are many columns that only number their values, as "pixel0", "pixel1"... do.
bool are_one_series(const Table& table, std::span<const size_t> columns);
std::vector<double> numbers_in_name(std::string_view name);  // "12x3" gives 12 and 3

// content.cpp: what a whole column holds, judged from its cells.

enum class Content { numbers, categories, dates, text };
Content content_of(const TableColumn& column);
// A hash for each cell, which is the same for all spellings of a category.
std::vector<uint32_t> hash_cells(const TableColumn& column);
bool numbers_the_rows(const TableColumn& column);  // by its name: "id", "PassengerId", or none

// times.cpp

bool names_time(std::string_view name);
bool is_unix_second(double value);  // whether it is a date from 2000 to 2039, in seconds since 1970
// `sorted` means that the numbers are in order, but in uneven steps. A time may start again in each
// row for which `restarts` is true.
enum class Trend { none, sorted, time };
Trend trend_of(const TableColumn& column, const std::vector<bool>& restarts = {});
// For each row, a number that rises with its time. Dates and times of day give seconds.
std::vector<double> times_in(const Table& table, size_t column);

// numbers.cpp: the columns that are read as numbers.

// Leaves only numbers and missing cells in the column, or refuses it. `known` is what the model
// knows of it.
void read_as_numbers(Table& table, size_t column, const LoadOptions& options,
                     const Column& known = {});
double offset_for(const TableColumn& column);  // see Column::offset
void remove_totals(Table& table);              // a row at either end that sums up the others
// Refuses targets that cannot be learned, such as a value that really means "missing".
void check_targets(const Table& table, size_t column, const LoadOptions& options);

// schema.cpp: what each column of a table is for. A column without a role here is ignored.

struct Schema {
  Places labels = {}, inputs = {};  // the inputs are in the order in which a sample takes them
  Places categorical = {};          // among the inputs, where the recipe does not tell
  Places ignored = {};
  std::optional<size_t> time = {}, group = {};

  Places free_columns(const Table& table) const;
};

// The roles that the options give.
Schema named_roles(const Table& table, const LoadOptions& options);
// Takes the roles that the options give, then those that the model knows. The remaining columns are
// judged by their cells.
Schema choose_schema(Table& table, const LoadOptions& options);
// Marks the rows whose class or group differs from that of the row before. The result is empty if
// that happens so often that the rows cannot be recordings.
std::vector<bool> where_recordings_begin(const Table& table, const Schema& schema, Task task);
// Finds the columns that only number the rows, and the group.
void set_aside_identifiers(const Table& table, const LoadOptions& options, Schema& schema);

// True if the recipe is to be learned from this data, and false if a trained model has one.
inline bool teaches_recipe(const LoadOptions& options) {
  return !(options.test_only && options.input);
}
inline bool says_none(const Cells& option) { return option.size() == 1 && option[0] == "none"; }

// label.cpp: finds the label among these columns, if the user has not named it. Throws if there is
// no clear choice.
std::optional<size_t> find_label(const Table& table, const Places& columns,
                                 const LoadOptions& options);

// matching.cpp: finding a trained model's columns in another table.

// Completes `schema` by the columns' names if both the table and the model have names, and
// otherwise by their order. Returns false if the model knows no columns.
bool match_to_model(Table& table, const LoadOptions& options, Schema& schema);
// The columns with these names, in any order and case. Those that share a name are taken in turn.
Places find_by_name(const Table& table, const Cells& wanted, const Places& among);
Cells names_of(const std::vector<Column>& columns);

// encode.cpp: a table's cells as input values, and the part of the recipe that says how.

// A table with one sample in each row, whose inputs are still cells. How cells become values is
// learned from the training rows only, and those rows are known only after the labels have been
// read.
struct TableInputs {
  Table table;
  Schema schema;
  std::vector<int> rows = {};       // of the table, one for each sample
  std::vector<Column> inputs = {};  // as far as they are known

  void read_inputs(const LoadOptions& options);
  SplitKeys keys() const;
  // Learns the recipe's columns, and the values that fill in for missing cells, from these samples.
  void learn(std::span<const int> samples, const LoadOptions& options, Recipe& recipe);
  void encode(const Recipe& recipe, Samples& samples);  // sets their inputs
};

// samples.cpp
Samples samples_in(Table table, const LoadOptions& options);

// serial_monitor.cpp: a table whose lines begin with a time such as "12:00:01.020 -> ".
bool is_from_serial_monitor(Source& source);
Table read_serial_monitor(Source source, const LoadOptions& options);

// ../anomaly_labels.cpp: the labels of a model that reconstructs.

// A column with a name such as "anomaly" or "fault", whose cells say which rows are normal.
std::optional<size_t> anomaly_column(const Table& table);
// Whether the user has named this label column, or its own name says that it marks anomalies.
bool is_for_anomalies(const Table& table, size_t column, const LoadOptions& options);
void read_anomaly_labels(const Table& table, size_t column, const LoadOptions& options,
                         Samples& samples);
// Sets the samples' classes and answers from one name for each sample.
void set_named_labels(const Cells& labels, Samples& samples);
// 0 for each normal sample, and 1 for each anomaly. It is empty if the labels do not say that.
std::vector<int> mark_anomalies(const Samples& samples, const LoadOptions& options, Recipe& recipe);

// recording.cpp: a table that is a signal, with a row for each step and a column for each channel.

bool cuts_windows(const LoadOptions& options);  // as the options or the model say
// True if windows are cut. Also true if the model takes signals, and the table has too few columns
// for a whole signal in each row.
bool is_one_recording(const Table& table, const LoadOptions& options);
Samples read_recording(Table table, const LoadOptions& options);

}  // namespace tiny::detail::data
