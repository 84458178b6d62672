#include <algorithm>

#include "../../files/checksum.h"
#include "steps.h"

namespace tiny::detail::data {

Content content_of(const TableColumn& column) {
  if (column.is_declared_category) return Content::categories;
  struct Count {
    int64_t different = 0, cells = 0;

    void add(int64_t uses) { *this = {different + 1, cells + uses}; }
  } words, blanks, dates, figures, commonest_unit;
  bool has_days = false;
  for (const auto& [text, is_missing, uses, moment] : column.words) {
    if (is_missing || uses == 0) continue;
    words.add(uses);
    if (moment) dates.add(uses);
    has_days |= moment && moment->first > 0;
  }
  const int64_t numbers = column.count_numbers();
  const bool has_mostly_dates = 2 * dates.cells > words.cells + numbers;
  constexpr int few = 10;
  if (has_mostly_dates && words.different > few) return Content::dates;

  std::map<std::string, Count> units;
  for (const auto& [text, is_missing, uses, moment] : column.words) {
    if (is_missing || uses == 0) continue;
    if (marks_missing_number(text)) blanks.add(uses);
    const auto is_letter = [](char c) { return c & 0x80 || ((c | 32) >= 'a' && (c | 32) <= 'z'); };
    if (std::any_of(text.begin(), text.end(), is_digit) &&
        std::none_of(text.begin(), text.end(), is_letter) &&
        text.find_first_of("-/", 1) >= text.size() - 1) {
      figures.add(uses);  // such as (5) or 1,23,456
    }
    if (const auto quantity = to_quantity(text)) {
      Count& same = units[quantity->unit];
      same.add(uses);
      if (same.different > commonest_unit.different) commonest_unit = same;
    }
  }
  const int64_t different =
      words.different + std::ssize(column.tally_numbers(words.cells > 0 ? column.rows() : 0));
  const bool recurs = different > 1 && 2 * different <= numbers + words.cells;
  const int64_t others = words.different - blanks.different,
                other_cells = words.cells - blanks.cells;
  // A column with a few values that repeat holds categories, even if they look like 08:00, 3+ or
  // 4G.
  const bool is_one_unit = commonest_unit.different == others;
  if (recurs && different <= few && !is_one_unit && !has_days && 20 * other_cells >= numbers)
    return Content::categories;
  if (has_mostly_dates) return Content::dates;
  // A few words among many numbers are mistakes. They are refused when the column is read.
  if (2 * commonest_unit.different > others) return Content::numbers;
  if (numbers >= std::max<int64_t>(other_cells, 1) && (others <= 3 || 20 * other_cells < numbers)) {
    return Content::numbers;
  }
  if (recurs) return Content::categories;
  // Cells such as (5), and numbers in mixed units, also count as numbers. They are then refused
  // when the column is read. As text, the column would be left out, and its data would be lost.
  int64_t with_units = figures.cells;
  for (const auto& [unit, count] : units) with_units += count.different > 1 ? count.cells : 0;
  return 2 * with_units > numbers + words.cells ? Content::numbers : Content::text;
}

std::vector<uint32_t> hash_cells(const TableColumn& column) {
  OncePerCell<uint32_t> known(column);
  std::vector<uint32_t> hashes(column.rows());
  for (int64_t row = 0; row < column.rows(); ++row) {
    hashes[row] =
        known.at(row, [](const std::string& text) { return crc32_of(category_key(text)); });
  }
  return hashes;
}

bool numbers_the_rows(const TableColumn& column) {
  const std::string name = lowercase(column.name);
  if (is_one_of(name, {"", "#", "id", "imageid", "index", "unnamed: 0"})) return true;
  // The name "humid" also ends in "id", but that column does not count up.
  const int64_t last = column.rows() - 1;
  const bool counts_up = column.number(last) - column.number(0) == static_cast<double>(last);
  return name.ends_with("id") && last > 0 && (has_word(column.name, {"id"}) || counts_up) &&
         std::ssize(column.tally_numbers(column.rows())) == column.rows();
}

}  // namespace tiny::detail::data
