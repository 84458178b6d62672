// The arithmetic of learning with no float. reference/learning.h puts it together.
#pragma once

#include <algorithm>
#include <bit>

#include "clip_mask.h"
#include "stochastic.h"

namespace tiny::detail {

// value / 2^shift, rounded stochastically: a random fraction is added before the shift rounds down.
// The fraction is the top `shift` bits of `random`. The shift is from 0 to 62.
inline int64_t random_fraction(int shift, uint32_t random) {
  return (int64_t{random} << 31) >> (63 - shift);
}
inline int64_t shift_at_random(int64_t value, int shift, uint32_t random) {
  return (value + random_fraction(shift, random)) >> shift;
}

// A gradient is codes from -127 to 127, times one power of two for the whole tensor. shift_to_codes
// returns the shift that turns sums into such codes, given their largest absolute value.
inline constexpr int most_gradient = 127;
inline int shift_to_codes(uint32_t largest) {
  return std::max<int>(std::bit_width(largest), 7) - 7;
}

// Whether the gradient passes this output. It stops if descent would push the output beyond the end
// of its grid, or if a ReLU has cut the output off. Descent goes against the gradient's sign.
inline bool follows(int code, int gradient, Clamp ends) {
  const bool is_stuck_low = (code <= ends.min_code) & (ends.relu | (gradient > 0));
  const bool is_stuck_high = (code >= ends.max_code) & (gradient < 0);
  return !(is_stuck_low | is_stuck_high);
}

// A positive factor, multiplier / 2^shift. The multiplier has up to 15 bits.
struct Pace {
  int32_t multiplier = 0;
  int shift = 0;

  // Returns the learning rate divided by the batch size. The rate is given in millionths.
  static Pace of_rate(uint32_t millionths, int batch) {
    const uint64_t rate = (uint64_t{millionths} << 24) / batch;
    const int dropped = std::max<int>(std::bit_width(rate), 15) - 15;
    return {static_cast<int32_t>(rate >> dropped), 24 - dropped};
  }
  // Returns this pace * rate * 2^exponent, where `exponent` is the gradient's.
  Pace in_step(Pace rate, int exponent) const {
    return {multiplier * rate.multiplier >> 15,
            std::clamp(shift + rate.shift - 15 - exponent, 0, 62)};
  }
  int64_t times(int64_t sum, uint32_t random) const {
    return shift_at_random(sum * multiplier, shift, random);
  }
};

// A weight that learns is a "fine weight": 256 * its code + a low byte from -128 to 127. The sums
// use only the code. The low byte collects updates that are too small to change the code.
inline int code_of_fine(int fine) { return (fine + 128) >> 8; }

// Returns fine - by, with its code kept within -127 to 127. An imported code of -128 can only rise.
template <class Integer>
int lowered(int fine, Integer by) {
  return static_cast<int>(
      saturate<Integer>(fine - by, std::min(fine, -127 * 256 - 128), 127 * 256 + 127));
}

// A bias needs no low byte, because the units of the accumulator are small enough.
inline int32_t lowered_bias(int32_t bias, int64_t by) {
  return static_cast<int32_t>(
      std::clamp<int64_t>(bias - by, std::min(bias, -(1 << 30)), std::max(bias, 1 << 30)));
}

// The roundings in a layer's step. Each of them gets its own key for its random numbers.
enum class Draw { slopes, input, merge, weights, biases };
inline uint32_t rounding_key(uint32_t step, uint32_t layer, Draw draw) {
  return random_bits(random_bits(step, 0x5BD1E995), 8 * layer + static_cast<uint32_t>(draw));
}

}  // namespace tiny::detail
