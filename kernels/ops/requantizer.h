// Turns int32 sums into codes, with one rescale for all of them. It lets the layers without weights
// use the same tuned rounding as the linear layers.
#pragma once

#include <array>

#include "../runtime/per_channel.h"

namespace tiny::detail {

class Requantizer {
 public:
  static constexpr int run_length = 512;
  // The tuned kernels read up to 16 values past the end of a run.
  using Run = std::array<int32_t, run_length + 16>;

  Requantizer(Rescale rescale, const Quantization& grid);

  // Writes `count` codes from output `first` on, on the calling thread. make(first, count, sums)
  // must write the sums of each run. `mask` may be null.
  template <class Make>
  void run(int64_t first, int64_t count, uint8_t* codes, uint8_t* mask, const Make& make) const {
    alignas(64) Run sums;
    for_periods(first, count, run_length, [&](int64_t at, int length) {
      make(at, length, sums.data());
      round(sums, length, codes + at, offset(mask, at));
    });
  }

 private:
  void round(Run& sums, int count, uint8_t* codes, uint8_t* mask) const;

  Clamp clamp_;
  bool rounds_twice_;
  int lift_ = 0;  // bits by which both the sums and the shift are made longer
  Run multipliers_, shifts_;
};

}  // namespace tiny::detail
