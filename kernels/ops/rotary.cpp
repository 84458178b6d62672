#include "rotary.h"

#include <algorithm>
#include <cmath>

#include "../base/exact_math.h"

namespace tiny::detail {

Turns RotaryTable::both() const {
  std::call_once(is_filled_, [&] {
    real_.resize(static_cast<size_t>(steps_) * (size_ / 2));
    whole_.resize(real_.size());
    for (int d = 0; d < size_; d += 2) {
      const double frequency = exact::exp(-exact::log(10000) * d / size_);
      for (int i = 0; i < steps_; ++i) {
        const double cos = exact::cos(i * frequency), sin = exact::sin(i * frequency);
        const int at = (i * size_ + d) / 2;
        real_[at] = {static_cast<float>(cos), static_cast<float>(sin), static_cast<float>(-sin)};
        whole_[at] = {static_cast<int16_t>(std::lround(0x1p14 * cos)),
                      static_cast<int16_t>(std::lround(0x1p14 * sin))};
      }
    }
  });
  return {real_.data(), whole_.data()};
}

TurnedGrid TurnedGrid::after(const Quantization& before) {
  const int below = before.zero_point - before.min_code,
            above = before.max_code - before.zero_point;
  if (3 * std::min(below, above) >= std::max(below, above)) return {before, 14};
  const int middle = (before.min_code + before.max_code + 1) / 2;
  return {{2 * before.scale, middle, before.min_code, before.max_code}, 15};
}

}  // namespace tiny::detail
