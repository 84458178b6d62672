#include "requantizer.h"

namespace tiny::detail {
namespace {

// A sum that would overflow is far beyond the last code, and stays so when it is clamped.
void lift_loop(int32_t* sums, int count, int lift) {
  const int32_t largest = INT32_MAX >> lift;
  for (int i = 0; i < count; ++i) sums[i] = saturate(sums[i], -largest, largest) * (1 << lift);
}

}  // namespace

// A factor of 1/4 or more, as in an average of 2x2 values, has too short a shift for the tuned
// kernels. Multiplying the sums by a power of two lets the shift be longer, with the same result.
Requantizer::Requantizer(Rescale rescale, const Quantization& grid)
    : clamp_(clamp_of(grid, false)), rounds_twice_(rescale.rounds_twice) {
  if (!rounds_twice_ && rescale.shift >= 16 && rescale.multiplier >= 1 << 16) {
    lift_ = std::max(least_tuned_shift - rescale.shift, 0);
  }
  multipliers_.fill(rescale.multiplier);
  shifts_.fill(rescale.shift + lift_);
}

void Requantizer::round(Run& sums, int count, uint8_t* codes, uint8_t* mask) const {
  static constexpr Run no_bias{};
  if (lift_ > 0) vectorized<lift_loop>(sums.data(), count, lift_);
  requantize_kernel(current_isa(), rounds_twice_, shifts_[0])(
      sums.data(), no_bias.data(), multipliers_.data(), shifts_.data(), clamp_, codes, mask, count);
}

}  // namespace tiny::detail
