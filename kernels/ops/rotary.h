// Rotary positions. Channels d and d + 1 of a head, for an even d, are a point in the plane. Step i
// turns that point by the angle i / 10000^(d / size). The product of a turned query and a turned
// key then depends on how far apart their steps are.
#pragma once

#include <mutex>
#include <vector>

#include "../quantize/fast_rounding.h"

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

// The grid of turned codes. See `rotated` in reference/attention.h.
struct TurnedGrid {
  static TurnedGrid after(const Quantization& before);

  Quantization grid;
  int shift = 14;  // 15 if the scale was doubled
};

// Each of these turns the channels of one head at one step, in place.
inline void turn(const Turn* __restrict turns, int size, TurnedGrid to,
                 int16_t* __restrict centred) {
  const auto rounded = [&](int sum) {
    return static_cast<int16_t>(saturate((sum + (1 << (to.shift - 1))) >> to.shift,
                                         to.grid.min_code - to.grid.zero_point,
                                         to.grid.max_code - to.grid.zero_point));
  };
  for (int d = 0; d < size; d += 2, ++turns) {
    const int x = centred[d], y = centred[d + 1];
    const int cos = turns->whole_cos, sin = turns->whole_sin;
    centred[d] = rounded(x * cos - y * sin);
    centred[d + 1] = rounded(x * sin + y * cos);
  }
}

// A `direction` of -1 turns back, which is what a gradient needs.
inline void turn(const Turn* __restrict turns, int size, float direction,
                 float* __restrict values) {
  for (int d = 0; d < size; d += 2, ++turns) {
    const float x = values[d], y = values[d + 1];
    const float cos = turns->cos, sin = direction * turns->sin;
    values[d] = x * cos - y * sin;
    values[d + 1] = x * sin + y * cos;
  }
}

}  // namespace tiny::detail
