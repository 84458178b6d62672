// Rotary positions. Channels d and d + 1 of a head, for an even d, are a point in the plane. Step i
// turns that point by the angle i / 10000^(d / size). The product of a turned query and a turned
// key then depends on how far apart their steps are.
#pragma once

#include <mutex>
#include <vector>

#include "../quantize/quantization.h"

namespace tiny::detail {

struct Turn {
  float cos, sin;
  int16_t whole_cos, whole_sin;  // times 2^14
};

class RotaryTable {
 public:
  RotaryTable(int steps, int size) : steps_(steps), size_(size) {}

  // size / 2 turns for each step. The first call computes them.
  const Turn* turns() const;

 private:
  int steps_, size_;
  mutable std::once_flag is_filled_;
  mutable std::vector<Turn> turns_;
};

// The grid of turned codes, which run from -127 to 127. See `rotated` in reference/attention.h.
struct TurnedGrid {
  explicit TurnedGrid(const Quantization& before);

  float scale;
  Rescale to_code;
};

// Each of these turns the channels of one head at one step, in place.
inline void turn(const Turn* turns, int size, Rescale to_code, int16_t* centred) {
  for (int d = 0; d < size; d += 2) {
    const int x = centred[d], y = centred[d + 1];
    const int cos = turns[d / 2].whole_cos, sin = turns[d / 2].whole_sin;
    centred[d] = static_cast<int16_t>(to_code.apply(x * cos - y * sin));
    centred[d + 1] = static_cast<int16_t>(to_code.apply(x * sin + y * cos));
  }
}

// A `direction` of -1 turns back, which is what a gradient needs.
inline void turn(const Turn* turns, int size, float direction, float* values) {
  for (int d = 0; d < size; d += 2) {
    const float x = values[d], y = values[d + 1];
    const float cos = turns[d / 2].cos, sin = direction * turns[d / 2].sin;
    values[d] = x * cos - y * sin;
    values[d + 1] = x * sin + y * cos;
  }
}

}  // namespace tiny::detail
