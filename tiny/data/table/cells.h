// What the text of one cell can be.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tiny::detail::data {

// "1,234" means 1.234 in Germany and 1234 in Britain. Other cells may show which is meant.
struct Number {
  double value = 0;        // a doubtful mark is taken as a decimal mark here
  char decimal_mark = 0;   // '.' or ',', if the cell shows which of the two its writer uses
  char doubtful_mark = 0;  // the mark in 1.234 or 1,234
};
// A finite number. It may have thousands separators, as in 1,234.5 or 1 234,5.
std::optional<Number> to_number(std::string_view text);
// The same, for a loop over many cells, where copying the result would be slow.
bool read_number(std::string_view text, Number& number);

// A number with a unit, such as "20.3 C", "47%" or "$5". True and false are 1 and 0, with no unit.
struct Quantity {
  Number number;
  std::string unit;
};
std::optional<Quantity> to_quantity(std::string_view text);

// A date, a time of day, or both. Whether the day or the month comes first is not decided here.
struct Moment {
  int year = 0, first = 0, second = 0;  // all 0 if there is no date
  bool has_month_first = false;         // for certain
  double seconds = 0;                   // since midnight
};
std::optional<Moment> to_moment(std::string_view text);

bool marks_missing(std::string_view text);  // nothing, NA, ?, null, #DIV/0!...
// Words such as "none" and "-" mark a missing value among numbers, but can be a category's name.
bool marks_missing_number(std::string_view text);

// All spellings of one category or class have the same key: "Male" and "male.", or "1.0" and
// "True". Single letters keep their case, which may be their meaning.
std::string category_key(std::string_view text);

}  // namespace tiny::detail::data
