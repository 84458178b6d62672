// Labels that say which samples are normal. A model that reconstructs does not learn from labels.
// But it must not learn from anomalies, and the labels can score it.
#include <algorithm>
#include <set>

#include "table/steps.h"

namespace tiny::detail::data {
namespace {

bool names_normal(const std::string& name) {
  return is_one_of(lowercase(name), {"normal", "ok", "good", "healthy"});
}

// Reads 0, no and false as false, and 1, yes and true as true. An empty label is false.
std::optional<bool> as_flag(const std::string& name) {
  const std::string key = category_key(name);
  if (key.empty() || key == category_key("0") || key == "no") return false;
  return key == category_key("1") || key == "yes" ? std::optional(true) : std::nullopt;
}

bool names_anomalies(std::string_view name) {
  return has_word(name, {"anomaly", "anomalies", "anomalous", "abnormal", "outlier", "fault",
                         "faulty", "failure"});
}

// The text of each cell, with "" for a missing one. Returns nothing for over 64 different cells.
Cells labels_in_column(const TableColumn& column) {
  constexpr size_t most = 64;
  if (column.words.size() + column.tally_numbers(most).size() > most) return {};
  Cells labels;
  labels.reserve(column.rows());
  for (int64_t row = 0; row < column.rows(); ++row)
    labels.push_back(column.is_missing(row) ? "" : column.text(row));
  return labels;
}

}  // namespace

std::optional<size_t> anomaly_column(const Table& table) {
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (!names_anomalies(table.columns[i].name)) continue;
    const Cells labels = labels_in_column(table.columns[i]);
    const std::set<std::string> names(labels.begin(), labels.end());
    if (std::any_of(names.begin(), names.end(), names_normal) ||
        (!names.empty() && std::all_of(names.begin(), names.end(), as_flag)))
      return i;
  }
  return std::nullopt;
}

bool is_for_anomalies(const Table& table, size_t column, const LoadOptions& options) {
  return !options.label_columns.empty() || names_anomalies(table.columns[column].name);
}

void read_anomaly_labels(const Table& table, size_t column, const LoadOptions& options,
                         Samples& samples) {
  const Cells labels = labels_in_column(table.columns[column]);
  if (!labels.empty()) set_named_labels(labels, samples);
  samples.has_anomaly_column = is_for_anomalies(table, column, options);
}

void set_named_labels(const Cells& labels, Samples& samples) {
  std::map<std::string, int, decltype(&class_order)> places(class_order);
  for (const std::string& label : labels) places[label];
  for (auto& [name, place] : places) {
    place = static_cast<int>(samples.classes.size());
    samples.classes.push_back(name);
  }
  samples.answers = {samples.inputs.name, {std::ssize(labels)}};
  for (const std::string& label : labels) samples.answers.numbers.push_back(places[label]);
}

std::vector<int> mark_anomalies(const Samples& samples, const LoadOptions& options,
                                Recipe& recipe) {
  const Numbers& numbers = samples.answers.numbers;
  const Cells names = samples.classes.empty() ? Cells{"0", "1"} : samples.classes;
  const bool has_normal = std::any_of(names.begin(), names.end(), names_normal);
  // In training, 0 and 1 may well be two ordinary classes, which the model should both learn.
  const bool takes_flags =
      options.test_only || samples.has_anomaly_column || recipe.learns_only_normal;
  if (numbers.size() != samples.answers.count() ||
      !(has_normal || (takes_flags && std::all_of(names.begin(), names.end(), as_flag))))
    return {};
  std::vector<int> of_class, marks;
  of_class.reserve(names.size());
  for (const std::string& name : names)
    of_class.push_back(has_normal ? !names_normal(name) : as_flag(name) == true);
  for (int64_t i = 0; i < numbers.size(); ++i) {
    if (samples.classes.empty() && numbers[i] != 0 && numbers[i] != 1) return {};
    marks.push_back(of_class[static_cast<size_t>(numbers[i])]);
  }
  if (!options.test_only) recipe.learns_only_normal = true;
  return marks;
}

}  // namespace tiny::detail::data
