#include <algorithm>
#include <cmath>
#include <set>

#include "steps.h"

namespace tiny::detail::data {
namespace {

enum class CellKind { missing, number, quantity, word };

CellKind kind_of_cell(const std::string& cell) {
  if (marks_missing(cell)) return CellKind::missing;
  if (to_number(cell)) return CellKind::number;
  return to_quantity(cell) || to_moment(cell) ? CellKind::quantity : CellKind::word;
}

// pandas names columns 0, 1, 2... unless told otherwise.
bool counts_columns(const Cells& cells) {
  const size_t first = cells[0].empty() ? 1 : 0;
  for (size_t i = first; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(i - first)) return false;
  }
  return cells.size() - first > 3;
}

// Whether the cells rise in even steps, as column names that are years or wavelengths do. The first
// or the last cell is skipped, as it may name the label.
bool has_even_steps(std::span<const std::string> cells) {
  cells = to_number(cells[0]) ? cells.first(cells.size() - 1) : cells.subspan(1);
  const auto number = [&](size_t i) { return to_number(cells[i]).value_or(Number{NAN}).value; };
  for (size_t i = 2; i < cells.size(); ++i) {
    const double ratio = (number(i) - number(i - 1)) / (number(1) - number(0));
    if (!(std::abs(ratio - 1) < 0.01)) return false;
  }
  return cells.size() >= 3;
}

// Evidence for whether a row is a header: how its words compare with the cells under them.
struct Evidence {
  int numbers = 0, words = 0;
  int over_numbers = 0;  // words that stand above numbers
  int recurring = 0;     // words that appear again below, as a category does
  int novel = 0;         // words that do not appear again, in columns whose other words do

  Evidence(const Cells& cells, const std::deque<Row>& below) {
    for (size_t i = 0; i < cells.size(); ++i) {
      const CellKind own = kind_of_cell(cells[i]);
      numbers += own == CellKind::number;
      if (own > CellKind::number) weigh(cells, i, own, below);
    }
  }

  void weigh(const Cells& cells, size_t column, CellKind own, const std::deque<Row>& below) {
    std::set<std::string_view> distinct;
    size_t alike = 0, plainer = 0;
    for (const Row& row : below) {
      if (column >= row.cells.size() || row.cells == cells) continue;
      const CellKind kind = kind_of_cell(row.cells[column]);
      plainer += kind != CellKind::missing && kind < own;
      alike += kind >= own;
      if (kind >= own) distinct.insert(row.cells[column]);
    }
    ++words;
    if (distinct.contains(cells[column]) || (own == CellKind::quantity && alike > plainer)) {
      ++recurring;
    } else if (plainer > alike) {
      over_numbers += !marks_missing_number(cells[column]);
    } else {
      novel += 2 * distinct.size() <= alike && alike > 0;
    }
  }

  bool shows_header(const Cells& cells) const {
    if (counts_columns(cells) || (named_label(cells) && recurring == 0)) return true;
    if (words < 2) return over_numbers + novel == 1 && has_even_steps(cells);  // else it is a class
    if (over_numbers > 0) return over_numbers > recurring;
    return numbers == 0 ? 2 * recurring < words : recurring == 0 && novel >= 2;
  }
};

// Uses the names and categories that the model knows. A file to predict may have only one row,
// which is too little for any other evidence.
std::optional<bool> is_header_for(const ModelInfo& model, const Cells& cells) {
  std::set<std::string> names, categories;
  for (const std::string& name : model.columns) names.insert(lowercase(name));
  for (const Column& column : model.recipe.table) {
    if (!column.name.empty()) names.insert(lowercase(column.name));
    for (const std::string& category : column.categories) categories.insert(lowercase(category));
  }
  size_t named = 0, known = 0;
  for (const std::string& cell : cells) {
    named += !to_number(cell) && names.contains(lowercase(cell));
    known += !to_number(cell) && categories.contains(lowercase(cell));
  }
  if (known > named) return false;
  if (named == cells.size() || 2 * named > std::max(cells.size(), names.size())) return true;

  // If the model learned from a table without a header, this row is a header only if it has words
  // where the model takes numbers.
  const auto inputs = columns_in_role(model.recipe, ColumnRole::input);
  const auto takes_numbers = [](const Column& column) { return column.categories.empty(); };
  const bool could_be_names = std::none_of(cells.begin(), cells.end(), to_number) &&
                              std::any_of(inputs.begin(), inputs.end(), takes_numbers);
  const bool is_sample = !inputs.empty() && inputs[0].name.empty() && !could_be_names &&
                         !named_label(cells) && !counts_columns(cells);
  return is_sample ? std::optional(false) : std::nullopt;
}

}  // namespace

Cells read_header(CsvRows& rows, std::optional<Row>& row, const ModelInfo& model, Table& notes) {
  Cells header;
  for (row = rows.next(); row; row = rows.next()) {
    const Cells& cells = row->cells;
    const std::optional<bool> told = is_header_for(model, cells);
    if (told == false) break;
    // A word alone in its row is a title. In a table of one column, it is the header or a sample.
    const bool is_alone = std::count(cells.begin(), cells.end(), "") == std::ssize(cells) - 1 &&
                          kind_of_cell(cells.back()) == CellKind::word;
    if (!told && is_alone && (header.empty() || (header.size() > 1 && !cells[0].empty()))) continue;
    // A line such as "Saved on,Monday" may be taken for the header, until the real header comes.
    const Evidence seen(cells, rows.ahead());
    const bool fits_header = cells.size() <= header.size() + 1 && header.size() <= row->width;
    if ((fits_header || named_label(header)) && !told && !(named_label(cells) && !seen.numbers)) {
      const bool has_only_dashes = std::count(cells.begin(), cells.end(), "-") == seen.words;
      if (seen.numbers > 0 || seen.words == 0 ||
          (!has_only_dashes && (seen.recurring > 0 || seen.over_numbers == 0)))
        break;
      notes.note("row {} is read as the units of the columns, and not as a sample", row->number);
    } else if (told || seen.shows_header(cells)) {
      header = cells;
    } else {
      break;
    }
  }
  if (!row) return {};
  if (2 * header.size() < row->cells.size() && !named_label(header)) header.clear();  // a title
  const bool had_no_header = !model.recipe.table.empty() && model.recipe.table[0].name.empty();
  if (row->number > 1 && !named_label(header) &&
      (header.empty() || had_no_header || std::any_of(header.begin(), header.end(), to_number))) {
    notes.note("its first sample is taken to be row {}", row->number);
  }
  if (header.empty()) return {};
  // numpy.savetxt writes the header as a comment.
  if (header[0] == "#" && header.size() > row->width && header.size() > 1) {
    header.erase(header.begin());
  }
  if (header[0].starts_with("# ")) header[0].erase(0, 2);
  // R writes no name above the names of the rows.
  const auto is_one_wider = [&](const Row& other) { return other.width == header.size() + 1; };
  if (row->cells.size() == header.size() + 1 &&
      std::all_of(rows.ahead().begin(), rows.ahead().end(), is_one_wider)) {
    header.insert(header.begin(), "");
  }
  return header;
}

bool names_classes(std::string_view name) {
  return is_one_of(lowercase(name), {"class", "category", "digit"});
}

std::optional<size_t> named_label(const Cells& header) {
  if (header.empty()) return std::nullopt;
  for (const std::string_view name : {"label", "labels", "target"}) {
    for (size_t i = 0; i < header.size(); ++i) {
      if (header[i].size() == name.size() && lowercase(header[i]) == name) return i;
    }
  }
  // A "y" that follows an "x" among other columns is a coordinate.
  const size_t last = header.size() - 1;
  const bool is_coordinate = last >= 2 && lowercase(header[last - 1]) == "x";
  if (names_classes(header[last]) || (lowercase(header[last]) == "y" && !is_coordinate))
    return last;
  return lowercase(header[0]) != "category" && names_classes(header[0]) ? std::optional<size_t>(0)
                                                                        : std::nullopt;
}

bool are_one_series(const Table& table, std::span<const size_t> columns) {
  const auto stem = [&](size_t column) {
    std::string name = lowercase(table.columns[column].name);
    std::erase_if(name, is_digit);
    return name;
  };
  return std::ssize(columns) >= least_picture &&
         std::all_of(columns.begin(), columns.end(),
                     [&](size_t i) { return stem(i) == stem(columns[0]); });
}

std::vector<double> numbers_in_name(std::string_view name) {
  std::vector<double> numbers;
  for (size_t i = 0; i < name.size(); ++i) {
    if (!is_digit(name[i])) continue;
    if (i == 0 || !is_digit(name[i - 1])) numbers.push_back(0);
    numbers.back() = 10 * numbers.back() + (name[i] - '0');
  }
  return numbers;
}

}  // namespace tiny::detail::data
