#include "formula.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "../../kernels/base/fail.h"

namespace tiny::detail {
namespace {

std::string filled_gap(const std::string& gap, double value) {
  if (gap.empty()) return fmt::format("{:.0f}", value + 0.0);  // adding 0 turns -0 into 0
  if (gap == "+") return fmt::format("{} {:.0f}", value < 0 ? '-' : '+', std::abs(value));
  // C++ and JavaScript print an exact tie differently, so both move the value off the tie.
  return fmt::format(fmt::runtime("{:." + gap + "}"), value * (1 + 0x1p-52) + 0.0);
}

// The root of a double may be off by one for a large number, so it is corrected.
int64_t root_rounded_down(int64_t value) {
  auto root = static_cast<int64_t>(std::sqrt(static_cast<double>(value))) + 1;
  while (root * root > value) --root;
  return root;
}

}  // namespace

const std::vector<double>& Formula::cells(const ChosenResult& chosen) const {
  if (node_->operation == "list") return node_->numbers;
  std::vector<double>& known = chosen.columns[node_.get()];
  if (!known.empty()) return known;
  const auto count = static_cast<int>(node_->arguments[0].value(chosen));
  for (int i = 0; i < count; ++i) known.push_back(node_->arguments[1].value(chosen, i));
  return known;
}

double Formula::value(const ChosenResult& chosen, int in_row) const {
  const std::string& operation = node_->operation;
  const auto argument = [&](int i) { return node_->arguments[i].value(chosen, in_row); };
  const auto whole = [&](int i) { return static_cast<int64_t>(argument(i)); };
  if (operation == "constant") return node_->constant;
  if (operation == "recorded") return node_->lookup(chosen.offset);
  if (operation == "sum") return chosen.sum;
  if (operation == "offset") return static_cast<double>(chosen.offset);
  if (operation == "key") return chosen.key;
  if (operation == "row") return in_row;
  if (operation == "at") return node_->arguments[0].cells(chosen)[whole(1)];
  if (operation == "total") {
    const auto first = node_->arguments[0].cells(chosen).begin() + whole(1);
    return std::accumulate(first, first + whole(2), 0.0);
  }
  if (operation == "largest") {
    const std::vector<double>& all = node_->arguments[0].cells(chosen);
    return *std::max_element(all.begin(), all.end());
  }
  if (operation == "+") return argument(0) + argument(1);
  if (operation == "-") return argument(0) - argument(1);
  if (operation == "*") return argument(0) * argument(1);
  if (operation == "/") return argument(0) / argument(1);
  if (operation == "<") return argument(0) < argument(1);
  if (operation == "is") return argument(0) == argument(1);
  if (operation == "if") return argument(argument(0) != 0 ? 1 : 2);
  if (operation == "float") return static_cast<float>(argument(0));
  if (operation == "round") return std::nearbyint(argument(0));
  if (operation == "quotient") return std::trunc(argument(0) / argument(1));
  if (operation == "root") {
    return static_cast<double>(root_rounded_down(whole(0) * whole(1) + whole(2)));
  }
  if (operation != "shift") fail("a formula has the unknown operation \"{}\"", operation);
  return static_cast<double>((whole(0) * whole(1) + whole(2)) >> whole(3));
}

std::string Sentence::text(const ChosenResult& chosen) const {
  std::string filled = texts[static_cast<size_t>(which.value(chosen))];
  for (const Formula& formula : values) {
    const size_t open = filled.find('{'), close = filled.find('}');
    if (open == std::string::npos) break;
    filled.replace(open, close - open + 1,
                   filled_gap(filled.substr(open + 1, close - open - 1), formula.value(chosen)));
  }
  return filled;
}

}  // namespace tiny::detail
