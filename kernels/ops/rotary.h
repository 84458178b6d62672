// Rotary positions. Channels d and d + 1 of a head, for an even d, are a point in the plane. Step i
// turns that point by the angle i / 10000^(d / size). The product of a turned query and a turned
// key then depends on how far apart their steps are.
#pragma once

#include <mutex>
#include <vector>

#include "../quantize/fast_rounding.h"

namespace tiny::detail {

struct Turn {
  // With minus_sin, both channels are sums. GCC 12 would fuse the products into a sum that stands
  // beside a difference, even with -ffp-contract=off, and so change the bits.
  float cos, sin, minus_sin;
};
struct WholeTurn {
  int16_t cos, sin;  // times 2^14
};

// Each list has size / 2 turns for each step. Both are null if there are no rotary positions.
struct Turns {
  const Turn* real = nullptr;
  const WholeTurn* whole = nullptr;
};

class RotaryTable {
 public:
  RotaryTable(int steps, int size) : steps_(steps), size_(size) {}

  // The first call computes the turns.
  Turns both() const;
  const Turn* turns() const { return both().real; }
  const WholeTurn* whole_turns() const { return both().whole; }

 private:
  int steps_, size_;
  mutable std::once_flag is_filled_;
  mutable std::vector<Turn> real_;
  mutable std::vector<WholeTurn> whole_;
};

// The grid of turned codes. See `rotated` in reference/attention.h.
struct TurnedGrid {
  static TurnedGrid after(const Quantization& before);

  Quantization grid;
  int shift = 14;  // 15 if the scale was doubled
};

// Each of these turns the channels of one head at one step, in place.
inline void turn(const WholeTurn* __restrict turns, int size, TurnedGrid to,
                 int16_t* __restrict centred) {
  const auto rounded = [&](int sum) {
    return static_cast<int16_t>(saturate((sum + (1 << (to.shift - 1))) >> to.shift,
                                         to.grid.min_code - to.grid.zero_point,
                                         to.grid.max_code - to.grid.zero_point));
  };
  for (int d = 0; d < size; d += 2, ++turns) {
    const int x = centred[d], y = centred[d + 1];
    const int cos = turns->cos, sin = turns->sin;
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
    values[d] = x * cos + y * (direction * turns->minus_sin);
    values[d + 1] = x * sin + y * cos;
  }
}

}  // namespace tiny::detail
