#include <algorithm>
#include <cmath>

#include "steps.h"

namespace tiny::detail::data {
namespace {

// Turns the words that are numbers with the column's unit into numbers, and refuses the others.
std::string read_words(Table& table, size_t place, const LoadOptions& options, std::string unit) {
  TableColumn& column = table.columns[place];
  for (TableColumn::Word& word : column.words) {
    word.is_missing |= !missing_cells(options) && marks_missing_number(word.text);
  }
  for (int64_t row = 0; row < column.rows() && !column.words.empty(); ++row) {
    if (column.is_number(row) || column.is_missing(row)) continue;
    const std::string text = column.text(row);
    const auto plain = to_number(text);  // a program may have given it as a category
    const auto quantity = plain ? Quantity{*plain, unit} : to_quantity(text);
    // Only training may choose a unit. A model that learned from plain numbers does not know
    // theirs.
    if (quantity && unit.empty() && teaches_recipe(options)) unit = quantity->unit;
    if (!quantity || quantity->unit != unit) {
      table.fail_at(place, row,
                    {"expected a number such as -1234.5", unit.empty() ? "" : " " + unit,
                     ", found ", excerpt(text), "; correct it, or see ", Option{"missing"}, ", ",
                     Option{"category_columns"}, " and ", Option{"ignored_columns"}});
    }
    column.set_number(row, quantity->number);
  }
  return unit;
}

// Whether the mark in 1.234 or 1,234 separates thousands. Returns nothing if the data does not
// show.
std::optional<bool> separates_thousands(const Table& table, const TableColumn& column, int64_t row,
                                        const LoadOptions& options, const Column& known) {
  const char mark = column.doubtful_mark(row);
  if (!options.thousands.empty()) return options.thousands == std::string(1, mark);
  if (column.decimal_marks.size() == 1) return column.decimal_marks[0] != mark;
  if (column.decimal_marks.size() == 2) return std::nullopt;
  const auto is_usual = [&](double value) {  // within a factor of 3 of what the model has seen
    return value >= std::min(known.low / 3, known.low * 3) &&
           value <= std::max(known.high / 3, known.high * 3);
  };
  const double value = column.number(row) - known.offset;
  const bool suits_thousands =
      !is_usual(value) && is_usual(1000 * column.number(row) - known.offset);
  std::string marks;
  for (const TableColumn& other : table.columns) marks += other.decimal_marks;
  if (!marks.empty() && marks.find(mark) == marks.npos) return true;
  if (suits_thousands) return std::nullopt;
  if (!marks.empty() && marks.find_first_not_of(mark) == marks.npos) return false;
  if (mark == ',') return std::nullopt;
  // If some numbers have no mark and the others all have three digits after it, the mark may well
  // separate thousands.
  bool has_plain_number = false;
  for (int64_t i = 0; i < column.rows(); ++i) {
    has_plain_number |= column.is_number(i) && !column.doubtful_mark(i) && column.number(i) != 0;
  }
  const bool is_doubtful =
      has_plain_number && table.separator != ',' && options.model.recipe.table.empty();
  return is_doubtful ? std::nullopt : std::optional(false);
}

void read_thousands(Table& table, size_t place, const LoadOptions& options, const Column& known) {
  TableColumn& column = table.columns[place];
  std::map<char, std::optional<bool>> meanings;
  for (int64_t row = 0; row < column.rows(); ++row) {
    const char mark = column.doubtful_mark(row);
    if (!mark) continue;
    if (!meanings.contains(mark))
      meanings[mark] = separates_thousands(table, column, row, options, known);
    const std::optional<bool> separates = meanings[mark];
    if (!separates) {
      table.fail_at(
          place, row,
          {excerpt(column.text(row)), " may have decimals or thousands; say which with ",
           Option{"thousands", {std::string(1, mark)}}, " or ", Option{"thousands", {"none"}}});
    }
    if (*separates) column.set_number(row, {std::round(1000 * column.number(row))});
  }
}

// Whether the row is called a total, or mostly holds the sums of the rows from `first` to `end`.
bool holds_totals(const Table& table, int64_t row, int64_t first, int64_t end) {
  int sums = 0, others = 0;
  for (const TableColumn& column : table.columns) {
    if (const TableColumn::Word* word = column.word(row)) {
      const bool is_total =
          is_one_of(category_key(word->text), {"total", "totals", "total:", "grand total", "sum"});
      if (is_total && word->uses == 1) return true;
    } else if (column.number(row) != 0 && others < 8) {
      double sum = 0, largest = 0;
      for (int64_t i = first; i < end; ++i) {
        sum += column.number(i);
        largest = std::max(largest, std::abs(column.number(i)));
      }
      const bool is_sum = std::abs(column.number(row) - sum) <= 1e-3 * std::abs(sum);
      sums += is_sum && std::abs(sum) > 2 * largest;
      others += !is_sum;
    }
  }
  return sums >= 2 && sums > others;
}

}  // namespace

void read_as_numbers(Table& table, size_t place, const LoadOptions& options, const Column& known) {
  TableColumn& column = table.columns[place];
  if (!column.holds_only_bytes()) {
    column.unit = read_words(table, place, options, known.unit);
    read_thousands(table, place, options, known);
  }
  for (const std::string& cell : missing_cells(options).value_or(Cells{})) {
    if (const auto number = to_number(cell)) column.mark_missing(number->value);
  }
}

// An offset to subtract from a column for which a float has too few digits. The middle half of the
// numbers should span at least 512 different floats.
double offset_for(const TableColumn& column) {
  std::vector<double> numbers;
  bool are_exact = true;
  for (int64_t row = 0; row < column.rows() && !column.holds_only_bytes(); ++row) {
    if (!column.is_number(row)) continue;
    are_exact &= column.number(row) == static_cast<float>(column.number(row));
    if (row % (column.rows() / 1000 + 1) == 0) numbers.push_back(column.number(row));
  }
  if (are_exact || numbers.empty()) return 0;
  std::sort(numbers.begin(), numbers.end());
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  const double middle = numbers[numbers.size() / 2];
  const double spread = numbers[numbers.size() * 3 / 4] - numbers[numbers.size() / 4];
  return spread > 0 && std::abs(middle) > 16384 * spread ? std::round(middle) : 0;
}

// Removes a row of totals. At the end of a table, rows of means and the like may follow it.
void remove_totals(Table& table) {
  const int64_t rows = table.rows();
  const auto remove = [&](int64_t first, int64_t end) {
    table.note("row {} holds the totals of the other rows, so it is left out{}",
               table.row_numbers[first],
               end > first + 1 ? ", together with the rows after it" : "");
    for (TableColumn& column : table.columns) column.remove_rows(first, end);
    table.row_numbers.erase(table.row_numbers.begin() + first, table.row_numbers.begin() + end);
  };
  for (int64_t row = std::max<int64_t>(rows - 4, 2); row < rows; ++row) {
    if (holds_totals(table, row, 0, row)) return remove(row, rows);
  }
  if (rows > 2 && holds_totals(table, 0, 1, rows)) remove(0, 1);
}

void check_targets(const Table& table, size_t place, const LoadOptions& options) {
  const TableColumn& column = table.columns[place];
  if (const double offset = offset_for(column); offset != 0) {
    table.fail("a float has too few digits to tell the targets in {} apart; subtract {} from them",
               table.name(place), offset);
  }
  const auto uses = column.tally_numbers(column.rows());
  const std::optional<Cells>& missing = missing_cells(options);
  if ((missing && (missing->empty() || contains(*missing, "none"))) || uses.size() < 10) return;
  // A value that means "missing" repeats, and lies far from the others or is the only negative one.
  const double lowest = uses.begin()->first, second = std::next(uses.begin())->first;
  const double highest = uses.rbegin()->first, second_highest = std::next(uses.rbegin())->first;
  const bool is_low = second - lowest > highest - second || (lowest < 0 && second >= 0);
  const auto [value, count] = is_low ? *uses.begin() : *uses.rbegin();
  if (count < 3 || !(is_low || highest - second_highest > second_highest - lowest)) return;
  int64_t first = 0;
  while (!column.is_number(first) || column.number(first) != value) ++first;
  const auto missing_with = [&](const std::string& cell) {
    Option option{"missing", missing.value_or(Cells())};
    option.values.push_back(cell);
    return option;
  };
  table.fail({fmt::format("{0} is {1} in {2} rows, the first of which is row {3}, and that is "
                          "unlike its other values. "
                          "If {1} means \"missing\", add ",
                          table.name(place), value, count, table.row_numbers[first]),
              missing_with(fmt::format("{}", value)), "; if it is a real value, add ",
              missing_with("none")});
}

}  // namespace tiny::detail::data
