// One step of one fully connected layer that learns with no float, on one sample. The library and
// its exported C give the same bits (tests/tiny/learning). Lesson 16 of the course derives it.
//
// A frozen layer is y[o] = (b[o] + sum over i of x[i] * w[o, i]) * slope[o], where x, w and y are
// codes minus their zero points. The grids never change, so backward is that formula's chain rule.
#pragma once

#include <vector>

#include "../quantize/learning.h"

namespace tiny::detail::reference {

struct Gradient {  // stands for codes * 2^exponent
  std::vector<int> codes;
  int exponent;
};

// Shifts the sums right until they fit gradient codes, and adds that shift to the exponent.
inline Gradient narrowed(std::vector<int> sums, int exponent, uint32_t key) {
  int largest = 0;
  for (const int sum : sums) largest = std::max(largest, std::abs(sum));
  const int shift = shift_to_codes(largest);
  for (uint32_t i = 0; i < sums.size(); ++i) {
    sums[i] = std::clamp<int>(shift_at_random(sums[i], shift, random_bits(key, i)), -127, 127);
  }
  return {sums, exponent + shift};
}

struct LearningLayer {
  std::vector<std::vector<int>> w;  // fine weights: 256 * code + low byte
  std::vector<int> b;
  // Constants, one for each output. A pace turns a gradient into a change of w or of b.
  std::vector<int> slopes;  // the real slope is slopes[o] / 2^slope_shift
  int slope_shift;
  std::vector<Pace> w_paces, b_paces;
  Clamp y_ends;

  // Takes the gradient for y's codes, and returns the gradient for x's. key(draw) seeds a rounding.
  Gradient learn(std::vector<int> x, std::vector<int> y, Gradient dy, Pace rate, auto key) {
    // 1. The gradient for the accumulators.
    for (size_t o = 0; o < y.size(); ++o) {
      dy.codes[o] = follows(y[o], dy.codes[o], y_ends) ? dy.codes[o] * slopes[o] : 0;
    }
    const Gradient g = narrowed(dy.codes, dy.exponent - slope_shift, key(Draw::slopes));

    std::vector<int> dx(x.size());
    for (uint32_t o = 0; o < y.size(); ++o) {
      const Pace w_pace = w_paces[o].in_step(rate, g.exponent);
      const Pace b_pace = b_paces[o].in_step(rate, g.exponent);
      const uint32_t random = random_bits(key(Draw::weights), o);
      for (size_t i = 0; i < x.size(); ++i) {
        dx[i] += g.codes[o] * code_of_fine(w[o][i]);                          // 2. For the input.
        w[o][i] = lowered(w[o][i], w_pace.times(g.codes[o] * x[i], random));  // 3. The update.
      }
      b[o] = lowered_bias(b[o], b_pace.times(g.codes[o], random_bits(key(Draw::biases), o)));
    }
    return narrowed(dx, g.exponent, key(Draw::input));
  }
};

}  // namespace tiny::detail::reference
