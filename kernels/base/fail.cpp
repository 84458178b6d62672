#include "fail.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace tiny::detail {
namespace {

// How many letters must be added, dropped, replaced or swapped with their neighbour, ignoring case.
int edits_between(std::string_view a, std::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) ==
           std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  // Three rows of the table: row[j] is for the first i letters of a and the first j of b.
  std::vector<int> row(b.size() + 1), above = row, two_above = row;
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = static_cast<int>(i);
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j - 1] + (same(i, j) ? 0 : 1), above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

void throw_error(fmt::string_view message, fmt::format_args values) {
  throw Error(fmt::vformat(message, values));
}

void fail(std::initializer_list<Message> parts) { throw Error(Message(parts)); }

std::string_view nearest_name(std::string_view name, std::span<const std::string_view> known) {
  return *std::min_element(known.begin(), known.end(), [&](auto a, auto b) {
    return edits_between(name, a) < edits_between(name, b);
  });
}

void fail_unknown(std::string_view what, std::string_view name,
                  std::span<const std::string_view> known) {
  name = name.substr(0, 80);
  if (known.empty()) fail("unknown {} \"{}\"; there are none to choose from", what, name);
  fail("unknown {} \"{}\"; did you mean \"{}\"? (known: {})", what, name, nearest_name(name, known),
       joined(known, ", "));
}

int index_of(std::string_view what, std::string_view name,
             std::span<const std::string_view> known) {
  const auto found = std::find(known.begin(), known.end(), name);
  if (found == known.end()) fail_unknown(what, name, known);
  return static_cast<int>(found - known.begin());
}

}  // namespace tiny::detail
