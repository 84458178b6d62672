// The instructions that each kind of work takes on a Cortex-M0 and on a Cortex-M4. These prices,
// and those in steps.cpp, were fitted to the counts of some 80 small networks under QEMU, by least
// squares of the relative error. tests/bench/boards.py prints the estimate beside a real count.
#include "program.h"

namespace tiny::detail::c {

void Program::spend(Instructions price, double times) {
  other_work.m0 += times * price.m0;
  other_work.m4 += times * price.m4;
}

Instructions Program::instructions() const {
  static const std::map<std::string_view, Instructions> prices = {
      // The fast products.
      {"call of filters", {130, 60}},
      {"window", {59, 61}},
      {"four inputs", {8.4, 2.2}},
      {"four filters", {155, 41}},
      {"single filter", {16, 8.3}},
      {"run", {50, 18}},
      {"tile", {70, 23.7}},
      {"4-bit tile", {127, 30}},
      {"2-bit tile", {135, 37}},
      {"gathered row", {21, 12}},
      {"gathered code", {4, 4.3}},
      {"depthwise window", {235, 130}},
      {"depthwise four", {319, 122}},
      {"depthwise products", {31, 13}},
      {"depthwise single", {19, 13}},
      {"rescaled code", {21, 2}},
      // The plain ones.
      {"plain output", {52, 7.3}},
      {"plain row", {39, 39}},
      {"plain tap", {60, 24}},
      {"plain deconv row", {0, 21}},
      {"plain deconv tap", {175, 67}},
      {"plain product", {11.6, 10.3}},
      {"plain dense product", {12.5, 7.2}},
  };
  Instructions sum = other_work;
  for (const auto& [kind, count] : work) {
    sum.m0 += count * prices.at(kind).m0;
    sum.m4 += count * prices.at(kind).m4;
  }
  return sum;
}

}  // namespace tiny::detail::c
