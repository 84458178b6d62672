// Turns runs of int32 sums into codes, with one rescale for all of them. It lets the layers without
// weights use the same tuned rounding as the linear layers.
#pragma once

#include <array>

#include "../runtime/isa.h"

namespace tiny::detail {

class Requantizer {
 public:
  static constexpr int run_length = 512;
  // The tuned kernels read up to 16 values past the end of a run.
  using Run = std::array<int32_t, run_length + 16>;

  Requantizer(Rescale rescale, const Quantization& grid)
      : clamp_(clamp_of(grid, false)),
        kernel_(requantize_kernel(current_isa(), rescale.rounds_twice, rescale.shift)) {
    multipliers_.fill(rescale.multiplier);
    shifts_.fill(rescale.shift);
  }

  void operator()(const Run& sums, int count, uint8_t* codes, uint8_t* mask) const {
    static constexpr Run no_bias{};
    kernel_(sums.data(), no_bias.data(), multipliers_.data(), shifts_.data(), clamp_, codes, mask,
            count);
  }

 private:
  Clamp clamp_;
  RequantizeKernel kernel_;
  Run multipliers_, shifts_;
};

}  // namespace tiny::detail
