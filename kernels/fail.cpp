#include "fail.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace tiny::detail {
namespace {

// Levenshtein's distance, one row of the table at a time.
int edits_between(std::string_view a, std::string_view b) {
  std::vector<int> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    int diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const int replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

void fail_unknown(std::string_view what, std::string_view name,
                  std::span<const std::string_view> known) {
  name = name.substr(0, 80);
  if (known.empty()) fail("unknown {} \"{}\"; there are none to choose from", what, name);
  const auto nearest = *std::min_element(known.begin(), known.end(), [&](auto a, auto b) {
    return edits_between(name, a) < edits_between(name, b);
  });
  std::string all;
  for (const auto one : known) all.append(all.empty() ? "" : ", ").append(one);
  fail("unknown {} \"{}\"; did you mean \"{}\"? (known: {})", what, name, nearest, all);
}

int index_of(std::string_view what, std::string_view name,
             std::span<const std::string_view> known) {
  const auto found = std::find(known.begin(), known.end(), name);
  if (found == known.end()) fail_unknown(what, name, known);
  return static_cast<int>(found - known.begin());
}

}  // namespace tiny::detail
