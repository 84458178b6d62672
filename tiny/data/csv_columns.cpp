#include "csv_columns.h"

#include <algorithm>
#include <cstdio>
#include <map>
#include <utility>

#include "formats.h"

namespace tiny::detail::data {
namespace {

std::optional<size_t> named_label(const Cells& header) {
  if (header.empty()) return std::nullopt;
  for (const std::string_view name : {"label", "labels", "class", "target", "category", "digit"}) {
    for (size_t i = 0; i < header.size(); ++i) {
      if (header[i].size() == name.size() && lowercase(header[i]) == name) return i;
    }
  }
  // A "y" that follows an "x" among other columns is a coordinate.
  const size_t last = header.size() - 1;
  const bool is_coordinate = last >= 2 && lowercase(header[last - 1]) == "x";
  if (lowercase(header[last]) == "y" && !is_coordinate) return last;
  return std::nullopt;
}

bool is_title(const Cells& cells) {
  const auto empty = std::count(cells.begin(), cells.end(), "");
  return empty == std::ssize(cells) - 1 && !to_number(cells.back());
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

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Words, dates and times are text. "2,812.0" and "(5)" are numbers that we cannot read, and leaving
// those out would lose data.
bool is_text(const std::string& cell) {
  if (to_number(cell)) return false;
  const auto is_letter = [](char c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; };
  return std::none_of(cell.begin(), cell.end(), is_digit) ||
         std::any_of(cell.begin(), cell.end(), is_letter) ||
         cell.find_first_of(":/") != cell.npos || std::count(cell.begin(), cell.end(), '-') > 1;
}

// "pixel0" and "pixel1" are of one series, and so are "1x1" and "1x2".
bool are_one_series(const Cells& header, const std::vector<size_t>& columns) {
  if (header.empty()) return false;
  const auto stem = [&](size_t column) {
    std::string name = header[column];
    std::erase_if(name, is_digit);
    return name;
  };
  return std::all_of(columns.begin(), columns.end(),
                     [&](size_t i) { return !stem(i).empty() && stem(i) == stem(columns[0]); });
}

bool first_is_label(const Cells& header, const std::vector<size_t>& columns,
                    const std::optional<Shape>& input) {
  const int64_t size = std::ssize(columns);
  if (size < 2 || (input && input->size() == size)) return false;
  if (square_side(size - 1) || (input && input->size() == size - 1)) return true;
  return !square_side(size) && !are_one_series(header, columns);
}

// "12x3" gives 12 and 3.
std::vector<float> numbers_in(std::string_view name) {
  std::vector<float> numbers;
  for (auto start = name.begin();
       (start = std::find_if(start, name.end(), is_digit)) != name.end();) {
    const auto end = std::find_if_not(start, name.end(), is_digit);
    numbers.push_back(to_number({start, end}).value_or(0));
    start = end;
  }
  return numbers;
}

// Whatever their order and their case. A name that comes twice is matched in its order.
void take_by_name(const Source& source, const Cells& wanted, Columns& columns) {
  std::multimap<std::string, size_t> places;
  for (size_t i = 0; i < columns.count; ++i) {
    if (i != columns.label) places.emplace(lowercase(columns.header[i]), i);
  }
  std::vector<size_t> taken;
  std::vector<bool> is_taken(columns.count);
  for (const std::string& name : wanted) {
    const auto [place, end] = places.equal_range(lowercase(name));
    if (place == end) {
      source.fail("expected the column {}, as in the training data, found none; add or rename it",
                  excerpt(name));
    }
    taken.push_back(place->second);
    is_taken[place->second] = true;
    places.erase(place);
  }
  columns.unknown = std::exchange(columns.values, taken);
  for (auto* others : {&columns.unknown, &columns.remarks}) {
    std::erase_if(*others, [&](size_t i) { return is_taken[i]; });
  }
}

void take_first_as_label(std::vector<size_t>& from, Columns& columns) {
  columns.label = from[0];
  from.erase(from.begin());
}

}  // namespace

std::string Columns::name(size_t column) const {
  if (header.empty()) return fmt::format("column {}", column + 1);
  return fmt::format("column {} ({})", column + 1, excerpt(header[column]));
}

// Columns named "1x1" to "28x20" give a picture's height and width.
std::vector<int64_t> Columns::sample_dims() const {
  int height = 0, width = 0;
  if (!header.empty()) std::sscanf(header[values.back()].c_str(), "%5dx%5d", &height, &width);
  if (height > 0 && int64_t{height} * width == std::ssize(values)) return {height, width};
  return {std::ssize(values)};
}

Cells Columns::value_names() const {
  if (header.empty()) return {};
  Cells names;
  for (const size_t i : values) names.push_back(header[i]);
  const bool are_numbered =
      are_one_series(header, values) || std::all_of(names.begin(), names.end(), class_number);
  return are_numbered && std::ssize(names) >= least_side * least_side ? Cells{} : names;
}

Cells read_header(CsvRows& rows, std::optional<Row>& row) {
  Cells header;
  for (row = rows.next(); row; row = rows.next()) {
    const bool fits_header =
        row->cells.size() == header.size() || (named_label(header) && !is_title(row->cells));
    if (fits_header && !named_label(row->cells)) break;
    if (is_title(row->cells)) continue;
    if (!is_header(row->cells)) break;
    header = row->cells;
  }
  if (!row || header.empty()) return {};
  // numpy.savetxt writes the header as a comment.
  if (header[0] == "#" && header.size() > row->cells.size() && header.size() > 1)
    header.erase(header.begin());
  if (header[0].starts_with("# ")) header[0].erase(0, 2);
  const bool is_rather_title = 2 * header.size() < row->cells.size() && !named_label(header);
  return is_rather_title ? Cells{} : header;
}

Columns choose_columns(const Source& source, const Cells& header, const Cells& first_sample,
                       const LoadOptions& options) {
  Columns columns{header, header.empty() ? first_sample.size() : header.size(),
                  named_label(header)};
  columns.label_is_named = columns.label.has_value();
  std::vector<size_t>& values = columns.values;
  for (size_t i = 0; i < columns.count; ++i) {
    const bool numbers_the_rows =
        !header.empty() &&
        is_one_of(lowercase(header[i]), {"", "#", "id", "imageid", "index", "unnamed: 0"});
    if (i == columns.label || numbers_the_rows) continue;
    const bool is_remark = columns.label && (i >= first_sample.size() || is_text(first_sample[i]));
    (is_remark ? columns.remarks : values).push_back(i);
  }

  if (!header.empty() && !options.model.columns.empty()) {
    take_by_name(source, options.model.columns, columns);
    if (!columns.label && columns.unknown.size() == 1)
      take_first_as_label(columns.unknown, columns);
    return columns;
  }
  if (!columns.label && first_is_label(header, values, options.input)) {
    take_first_as_label(values, columns);
  }
  // Some tools sort columns by name, which puts pixel10 before pixel2.
  if (are_one_series(header, values)) {
    std::stable_sort(values.begin(), values.end(), [&](size_t a, size_t b) {
      return numbers_in(header[a]) < numbers_in(header[b]);
    });
  }
  return columns;
}

}  // namespace tiny::detail::data
