// In the input of a 2x2 max pool, three of every four gradients are 0. So it is faster to round the
// gradient of the pool's output first, and then to copy the codes to their places in the input. The
// codes are the same, if each value uses the clip mask and the random number of that place.
#pragma once

#include "../base/buffer.h"
#include "../base/tensor.h"

namespace tiny::detail {

// `winners` has a byte for each output of the pool, which says where the maximum was: 0 or 1 in the
// window's upper row, and 2 or 3 in its lower row. Each input lies in exactly one window.
class Unpooling {
 public:
  // `mask` is the clip mask of the pool's input, or null. Returns the size of the pool's output.
  Dims start(Dims input, const uint8_t* winners, const uint8_t* mask);

  // The mask's bytes at the maxima. `pick_mask` fills in those of one sample.
  const uint8_t* pooled_mask() const { return input_mask_ ? mask_.data() : nullptr; }
  void pick_mask(int64_t sample);

  // The index of each maximum in the pool's input, in N, C, H, W order, for one sample's outputs
  // from `first` on. If the input is a share of a batch, `before` values of the batch precede it.
  struct Numbers {
    uint32_t base, width;
    const uint32_t* corners;
    const uint8_t* winners;

    uint32_t operator()(int i) const {
      return base + corners[i] + (winners[i] >> 1) * width + (winners[i] & 1);
    }
  };
  Numbers numbers(int64_t first, int64_t before) const;

  uint8_t* pooled_codes() { return codes_.data(); }
  void spread_codes(int64_t sample, int zero_point, uint8_t* codes) const;

 private:
  Dims pooled_;
  const uint8_t *winners_ = nullptr, *input_mask_ = nullptr;
  Buffer<uint32_t> corners_;  // for one sample
  Buffer<uint8_t> mask_, codes_;
};

}  // namespace tiny::detail
