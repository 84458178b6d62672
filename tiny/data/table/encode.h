// A table's cells as input values, and the part of the recipe that says how.
#pragma once

#include "roles.h"

namespace tiny::detail::data {

// A table of one sample a row, whose inputs are still cells: what they become is learned from the
// training rows alone, and those are known only once the labels have been read.
struct TableInputs {
  Table table;
  Roles roles;
  std::vector<int> rows;  // of the table, one for each sample

  // Fills in the recipe's table and stand-ins, from these samples.
  void learn(std::span<const int> samples, const LoadOptions& options, Recipe& recipe);
  // For ModelInfo::columns. None where the table has none, or where they only number pixels.
  Cells names_to_keep(const Recipe& recipe) const;

  Array encode(const Recipe& recipe);
};

[[noreturn]] void fail_not_number(const Table& table, size_t column, int64_t row);

}  // namespace tiny::detail::data
