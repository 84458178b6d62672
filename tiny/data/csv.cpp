// A table with one sample a row: perhaps titles, perhaps a header, and then the samples.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <map>

#include "csv_rows.h"
#include "formats.h"
#include "limits.h"

namespace tiny::detail::data {
namespace {

using Cells = std::vector<std::string>;

// A finite number, with a point or a comma for its decimal mark.
std::optional<float> to_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const char* end = text.data() + text.size();
  int whole = 0;  // Nearly all cells are pixels, and this is much the faster way.
  if (const auto [stop, error] = std::from_chars(text.data(), end, whole);
      error == std::errc() && stop == end) {
    return static_cast<float>(whole);
  }
  std::string spelled(text);
  std::replace(spelled.begin(), spelled.end(), ',', '.');
  end = spelled.data() + spelled.size();
  double real = 0;
  const auto [stop, error] = std::from_chars(spelled.data(), end, real);
  if (error != std::errc() || stop != end || !std::isfinite(static_cast<float>(real))) return {};
  return static_cast<float>(real);
}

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

std::optional<size_t> named_label(const Cells& header) {
  for (const std::string_view name : {"label", "labels", "class", "target", "category", "digit"}) {
    for (size_t i = 0; i < header.size(); ++i) {
      if (lowercase(header[i]) == name) return i;
    }
  }
  // A "y" that follows an "x" among other columns is a coordinate.
  const size_t last = header.size() - 1;
  if (!header.empty() && lowercase(header[last]) == "y" &&
      (last < 2 || lowercase(header[last - 1]) != "x")) {
    return last;
  }
  return std::nullopt;
}

bool is_title(const Cells& cells) {
  const auto filled = std::count_if(cells.begin(), cells.end(), [](auto& c) { return !c.empty(); });
  return cells[0].starts_with('#') ? cells.size() < 3 && !named_label(cells)
                                   : filled == 1 && !to_number(cells.back());
}

bool is_header(const Cells& cells) {
  size_t words = 0, counting = 0;
  const size_t first = cells[0].empty() ? 1 : 0;
  for (size_t i = first; i < cells.size(); ++i) {
    words += !cells[i].empty() && !to_number(cells[i]);
    counting += cells[i] == std::to_string(i - first);
  }
  // One word may be a sample's class. pandas names columns 0, 1, 2... unless told otherwise.
  if (words == 1) return named_label(cells).has_value();
  return words > 1 || (counting > 3 && counting == cells.size() - first);
}

// "pixel0" and "pixel1" are of one series, and so are "1x1" and "1x2".
bool same_series(std::string a, std::string b) {
  for (std::string* name : {&a, &b})
    std::erase_if(*name, [](char c) { return c >= '0' && c <= '9'; });
  return !a.empty() && a == b;
}

struct Columns {
  Cells header;  // may be empty
  size_t count = 0;
  std::optional<size_t> label = {};
  std::vector<size_t> values = {};

  std::string name(size_t i) const {
    return fmt::format("column {}{}", i + 1, header.empty() ? "" : " (" + excerpt(header[i]) + ")");
  }
};

Columns choose_columns(const Cells& header, size_t count, const LoadOptions& options) {
  Columns columns{header, count, named_label(header)};
  for (size_t i = 0; i < count; ++i) {
    const bool numbers_the_rows =
        !header.empty() &&
        is_one_of(lowercase(header[i]), {"", "id", "imageid", "index", "unnamed: 0"});
    if (i != columns.label && !numbers_the_rows) columns.values.push_back(i);
  }
  const std::vector<size_t>& values = columns.values;
  if (columns.label || values.size() < 2) return columns;

  const bool all_are_values = (options.input && options.input->size() == std::ssize(values)) ||
                              square_side(std::ssize(values)) ||
                              (!header.empty() && !square_side(std::ssize(values) - 1) &&
                               same_series(header[values[0]], header[values[1]]));
  if (!all_are_values) {
    columns.label = values[0];
    columns.values.erase(values.begin());
  }
  return columns;
}

// Columns named "1x1" to "28x20" give a picture's height and width.
std::vector<int64_t> dims_of(int64_t rows, const Columns& columns) {
  const int64_t size = std::ssize(columns.values);
  int height = 0, width = 0;
  if (!columns.header.empty() &&
      std::sscanf(columns.header[columns.values.back()].c_str(), "%5dx%5d", &height, &width) == 2 &&
      height > 0 && int64_t{height} * width == size) {
    return {rows, height, width};
  }
  return {rows, size};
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
  if ((words == 1 && labels.size() > 2) || is_one_of(lowercase(labels.back()), {"total", "sum"})) {
    source.fail("the label {} is unlike the others; correct it or remove its row",
                excerpt(*std::find_if(labels.rbegin(), labels.rend(), is_word)));
  }
  std::map<std::string, int, decltype(&class_order)> places(class_order);
  for (const auto& label : labels) places.emplace(label, 0);
  for (auto& [name, place] : places) {
    place = static_cast<int>(samples.classes.size());
    samples.classes.push_back(name);
  }
  for (const auto& label : labels) samples.answers.numbers.push_back(places.at(label));
}

// Takes the rows above the first sample from `rows`, and returns the header among them.
Cells read_header(CsvRows& rows, std::optional<Row>& row) {
  Cells header;
  for (row = rows.next(); row; row = rows.next()) {
    if (row->cells.size() == header.size() && !named_label(row->cells)) break;
    if (is_title(row->cells)) continue;
    if (!is_header(row->cells)) break;
    header = row->cells;
  }
  // numpy.savetxt writes the header as a comment.
  if (!header.empty() && header[0].starts_with("# ")) header[0].erase(0, 2);
  return header;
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

}  // namespace

Samples read_csv(Source source, const LoadOptions& options) {
  CsvRows rows(source);
  std::optional<Row> row;
  const Cells header = read_header(rows, row);
  if (!row)
    source.fail("expected rows of numbers, found no records; give a table with one sample a row");
  const Columns columns =
      choose_columns(header, header.empty() ? row->cells.size() : header.size(), options);
  if (columns.values.empty())
    source.fail(
        "expected columns of numbers beside the labels, found none; give a table with one sample a "
        "row");

  Samples samples{{source.name(), {}}};
  Numbers& numbers = samples.inputs.numbers;
  Cells labels;
  DecimalMarks marks;
  for (; row; row = rows.next()) {
    const Cells& cells = row->cells;
    if (cells == header) continue;  // where files were joined
    if (cells.size() != columns.count) {
      source.fail("row {}: expected {} cells, found {}; complete the row or remove it", row->number,
                  columns.count, cells.size());
    }
    if (numbers.size() + columns.count > max_tensor_size) {
      source.fail("it is over the limit of {} values; split it", max_tensor_size);
    }
    for (const size_t i : columns.values) {
      const std::optional<float> number = to_number(cells[i]);
      if (!number) {
        source.fail(
            "row {}, {}: expected a number, found {}; correct it, or name the column "
            "\"label\" if it holds the classes",
            row->number, columns.name(i), excerpt(cells[i]));
      }
      marks.see(cells[i], row->number);
      numbers.push_back(*number);
    }
    if (!columns.label) continue;
    const std::string& label = labels.emplace_back(cells[*columns.label]);
    if (is_one_of(label, {"", "NA", "N/A", "#N/A", "NaN", "nan", "NULL"})) {
      source.fail("row {}, {}: the label is missing; fill it in or remove the row", row->number,
                  columns.name(*columns.label));
    }
    if (to_number(label)) marks.see(label, row->number);
  }
  marks.check(source);
  if (numbers.size() == 0) source.fail("expected rows of numbers, found only headers; add samples");
  samples.inputs.dims = dims_of(numbers.size() / std::ssize(columns.values), columns);
  if (!columns.label) return samples;

  set_answers(source, labels, samples);
  if (!named_label(header)) {
    check_guessed_label(source, labels, samples.inputs);
    if (!header.empty()) {
      samples.notes.push_back(fmt::format("{}: no column is named \"label\", so {} is taken as it",
                                          source.name(), columns.name(*columns.label)));
    }
  }
  return samples;
}

}  // namespace tiny::detail::data
