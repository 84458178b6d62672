// What a whole column holds, judged from its cells.
#pragma once

#include "table.h"

namespace tiny::detail::data {

inline constexpr int max_categories = 64;

enum class Content {
  numbers,     // any word among them is a slip, which is refused when the column is read
  categories,  // a few words that come again and again
  times,
  text,  // names and remarks, or nothing
};
Content content_of(const TableColumn& column);

// 0, 1, 2... or 1, 2, 3...
bool counts_rows(const TableColumn& column);
// A whole number of its own for each row, under a name such as "PassengerId".
bool identifies_rows(const TableColumn& column);

}  // namespace tiny::detail::data
