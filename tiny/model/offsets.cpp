#include "offsets.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "inputs.h"

namespace tiny::detail {
namespace {

Offsets offsets_in_role(const Recipe& recipe, ColumnRole role) {
  std::vector<double> each;
  for (const Column& column : columns_in_role(recipe, role)) {
    each.insert(each.end(), std::max<size_t>(1, column.categories.size()), column.offset);
  }
  if (std::all_of(each.begin(), each.end(), [](double offset) { return offset == 0; })) return {};
  return {each};
}

}  // namespace

Offsets input_offsets(const Recipe& recipe) { return offsets_in_role(recipe, ColumnRole::input); }

Offsets output_offsets(const Recipe& recipe, Task task) {
  if (task == Task::classify || task == Task::segment) return {};
  return offsets_in_role(recipe, task == Task::regress ? ColumnRole::label : ColumnRole::input);
}

Offsets offsets_of_input_maps(const Recipe& recipe) {
  Offsets columns = input_offsets(recipe);
  if (columns.empty() || recipe.input.changes_from.empty()) return columns;
  Offsets values{std::vector<double>(recipe.input.mean.size())};
  for (const int last : recipe.input.changes_from) {
    values.each[last] = columns.at(last, std::ssize(values.each));
  }
  return values;
}

Offsets offsets_of_output_maps(const Recipe& recipe, Task task) {
  return recipe.output.changes_from.empty() ? output_offsets(recipe, task) : Offsets{};
}

std::string reading_text(double value, double offset, int digits) {
  constexpr int digits_of_double = 15;
  double size = std::max(std::abs(value), 1.0);
  for (; size < std::abs(offset) && digits < digits_of_double; size *= 10) ++digits;
  return fmt::format("{:.{}g}", value + offset, digits);
}

}  // namespace tiny::detail
