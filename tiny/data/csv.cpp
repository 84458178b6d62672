// A table with one sample a row: perhaps titles, perhaps a header, and then the samples.
#include <algorithm>
#include <map>

#include "csv_columns.h"
#include "formats.h"
#include "limits.h"

namespace tiny::detail::data {
namespace {

// "1,234" is a little over one in Germany and over a thousand in Britain. Other cells may tell.
class DecimalMarks {
 public:
  void see(const std::string& number, int64_t row) {
    for (size_t i = 0; i < number.size(); ++i) {
      if (number[i] == '.') has_point_ = true;
      if (number[i] != ',') continue;
      if (example_.empty()) example_ = fmt::format("row {} has {}", row, excerpt(number));
      const size_t first = number.find_first_not_of("+-");
      comma_is_decimal_ |= number.size() - i != 4 || i - first > 3 || number[first] == '0';
    }
  }

  void check(const Source& source) const {
    if (example_.empty() || (comma_is_decimal_ && !has_point_)) return;
    source.fail("{}, whose comma may mark decimals or thousands; write all numbers like 1234.5",
                example_);
  }

 private:
  std::string example_;
  bool has_point_ = false, comma_is_decimal_ = false;
};

// "Cat" or "cat." beside "cat" is most likely a slip. "A" beside "a" is not.
void note_near_twins(const Source& source, Samples& samples) {
  std::map<std::string, std::string> seen;
  for (const std::string& name : samples.classes) {
    const std::string core = lowercase(name.substr(0, name.find_last_not_of('.') + 1));
    const auto [twin, is_new] = seen.emplace(core, name);
    if (is_new || core.size() < 2) continue;
    samples.notes.push_back(fmt::format("{}: {} and {} are taken as two classes", source.name(),
                                        excerpt(twin->second), excerpt(name)));
    return;
  }
}

// The labels are numbers, or else the names of classes.
void set_answers(const Source& source, const Cells& labels, Samples& samples) {
  samples.answers = {source.name(), {std::ssize(labels)}};
  const auto is_word = [](const std::string& label) { return !to_number(label); };
  const auto words = std::count_if(labels.begin(), labels.end(), is_word);
  if (words == 0) {
    for (const auto& label : labels)
      samples.answers.numbers.push_back(to_number(label).value_or(0));
    return;
  }
  // A word among many numbers is a slip, which must not turn them all into names.
  if ((words == 1 && labels.size() > 2) || 20 * words < std::ssize(labels) ||
      is_one_of(lowercase(labels.back()), {"total", "sum"})) {
    source.fail("the label {} is unlike the others; correct it or remove its row",
                excerpt(*std::find_if(labels.rbegin(), labels.rend(), is_word)));
  }
  std::map<std::string, int, decltype(&class_order)> places(class_order);
  for (const auto& label : labels) places.emplace(label, 0);
  if (places.size() > max_classes) {
    source.fail("its {} classes are over the limit of {}; name the right column \"label\"",
                places.size(), max_classes);
  }
  for (auto& [name, place] : places) {
    place = static_cast<int>(samples.classes.size());
    samples.classes.push_back(name);
  }
  for (const auto& label : labels) samples.answers.numbers.push_back(places.at(label));
  note_near_twins(source, samples);
}

// Labels in the last column of a table without a header would be taken for a pixel, in silence.
void check_guessed_label(const Source& source, const Cells& labels, const Array& inputs) {
  if (std::count(labels.begin(), labels.end(), labels[0]) < std::ssize(labels)) return;
  const int64_t width = inputs.numbers.size() / inputs.count();
  for (int64_t last = width - 1; last < inputs.numbers.size(); last += width) {
    if (inputs.numbers[last] == inputs.numbers[width - 1]) continue;
    source.fail(
        "expected labels in the first column, found {} in every row; put the labels first, "
        "or add a header that names their column \"label\"",
        excerpt(labels[0]));
  }
}

[[noreturn]] void fail_not_number(const Source& source, const Row& row, const Columns& columns,
                                  size_t column) {
  source.fail(
      "row {}, {}: expected a number such as -1234.5, found {}; correct it{}", row.number,
      columns.name(column), excerpt(column < row.cells.size() ? row.cells[column] : ""),
      columns.label_is_named ? "" : ", or name the column \"label\" if it holds the classes");
}

// The rows that have been read so far.
struct Table {
  const Source& source;
  Columns columns;
  Row first;
  Numbers numbers = {};
  Cells labels = {};
  DecimalMarks marks = {};

  void add_values(const Row& row) {
    const Cells& cells = row.cells;
    const auto is_missing = [&](size_t column) { return column >= cells.size(); };
    if (cells.size() > columns.count ||
        std::any_of(columns.values.begin(), columns.values.end(), is_missing)) {
      source.fail("row {}: expected {} cells, found {}; correct the row or remove it", row.number,
                  columns.count, cells.size());
    }
    for (const size_t i : columns.values) {
      const std::optional<float> number = to_number(cells[i]);
      if (!number) fail_not_number(source, row, columns, i);
      marks.see(cells[i], row.number);
      numbers.push_back(*number);
    }
    // A number here shows that the column is not remarks, and that the first row was wrong.
    for (const size_t i : columns.remarks) {
      if (!is_missing(i) && to_number(cells[i])) fail_not_number(source, first, columns, i);
    }
  }

  void add_label(const Row& row, size_t column) {
    const std::string& label =
        labels.emplace_back(column < row.cells.size() ? row.cells[column] : "");
    if (is_one_of(label, {"", "NA", "N/A", "#N/A", "NaN", "nan", "NULL"})) {
      source.fail("row {}, {}: the label is missing; fill it in or remove the row", row.number,
                  columns.name(column));
    }
    if (to_number(label)) marks.see(label, row.number);
  }
};

}  // namespace

Samples read_csv(Source source, const LoadOptions& options) {
  CsvRows rows(source);
  std::optional<Row> row;
  const Cells header = read_header(rows, row);
  if (!row)
    source.fail("expected rows of numbers, found no records; give a table with one sample a row");
  Table table{source, choose_columns(source, header, row->cells, options), *row};
  const Columns& columns = table.columns;
  if (columns.values.empty() && !columns.remarks.empty())
    fail_not_number(source, *row, columns, columns.remarks[0]);
  if (columns.values.empty())
    source.fail("expected numbers beside the labels, found none; add columns of them");

  const bool reads_labels = columns.label && options.model.task != Task::reconstruct;
  const size_t label = columns.label.value_or(0);
  for (; row; row = rows.next()) {
    if (table.numbers.size() > 0 && row->cells == header) continue;  // where files were joined
    table.add_values(*row);
    if (reads_labels) table.add_label(*row, label);
  }
  table.marks.check(source);

  std::vector<int64_t> dims = columns.sample_dims();
  dims.insert(dims.begin(), table.numbers.size() / std::ssize(columns.values));
  Samples samples{{source.name(), dims, std::move(table.numbers)}};
  const auto note = [&](const std::string& text) {
    samples.notes.push_back(fmt::format("{}: {}", source.name(), text));
  };
  if (!header.empty() && header.back() == std::to_string(header.size() - 1) && header[0] == "0")
    note("its first row, 0, 1, 2..., is taken to number the columns, and is no sample");
  for (const size_t i : columns.remarks)
    note(columns.name(i) + " holds no numbers, so it is left out");
  for (const size_t i : columns.unknown)
    note(columns.name(i) + " was not in the training data, so it is left out");
  samples.columns = columns.value_names();
  if (!std::all_of(samples.columns.begin(), samples.columns.end(), is_utf8)) {
    note("the names of its columns are not UTF-8, so a model cannot keep them");
    samples.columns.clear();
  }
  if (!reads_labels) return samples;

  set_answers(source, table.labels, samples);
  if (!columns.label_is_named) {
    check_guessed_label(source, table.labels, samples.inputs);
    if (!header.empty())
      note(fmt::format("no column is named \"label\", so {} is taken as it", columns.name(label)));
  }
  return samples;
}

}  // namespace tiny::detail::data
