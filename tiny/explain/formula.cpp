#include "formula.h"

#include <fmt/format.h>

#include <cmath>

#include "../../kernels/base/fail.h"

namespace tiny::detail {
namespace {

std::string filled_gap(const std::string& gap, double value) {
  if (gap.empty()) return fmt::format("{:.0f}", value + 0.0);  // adding 0 turns -0 into 0
  if (gap == "+") return fmt::format("{} {:.0f}", value < 0 ? '-' : '+', std::abs(value));
  // C++ and JavaScript print an exact tie differently, so both move the value off the tie.
  return fmt::format(fmt::runtime("{:." + gap + "}"), value * (1 + 0x1p-52) + 0.0);
}

}  // namespace

double Formula::value(ChosenResult chosen) const {
  const std::string& operation = node_->operation;
  const auto argument = [&](int i) { return node_->arguments[i].value(chosen); };
  const auto whole = [&](int i) { return static_cast<int64_t>(argument(i)); };
  if (operation == "constant") return node_->constant;
  if (operation == "recorded") return node_->lookup(chosen.offset);
  if (operation == "sum") return chosen.sum;
  if (operation == "+") return argument(0) + argument(1);
  if (operation == "-") return argument(0) - argument(1);
  if (operation == "*") return argument(0) * argument(1);
  if (operation == "/") return argument(0) / argument(1);
  if (operation == "<") return argument(0) < argument(1);
  if (operation == "is") return argument(0) == argument(1);
  if (operation == "if") return argument(argument(0) != 0 ? 1 : 2);
  if (operation == "float") return static_cast<float>(argument(0));
  if (operation == "round") return std::nearbyint(argument(0));
  if (operation != "shift") fail("a formula has the unknown operation \"{}\"", operation);
  return static_cast<double>((whole(0) * whole(1) + whole(2)) >> whole(3));
}

std::string Sentence::text(ChosenResult chosen) const {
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
