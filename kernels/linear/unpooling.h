// Behind a 2x2 max pool, three gradients in four are 0. It is quicker to round the pool's own
// gradient and to spread the codes than to spread the floats and round those. The codes are the
// same, if each value takes the clip mask and the random number of the place that it goes to.
#pragma once

#include "../base/buffer.h"
#include "../base/tensor.h"

namespace tiny::detail {

// `winners` has a byte for each of the pool's outputs: 0 and 1 for its window's upper row, 2 and 3
// for the lower. The windows tile the pool's input.
class Unpooling {
 public:
  // Returns the size of the pool's output.
  Dims start(Dims input, const uint8_t* winners);

  const uint8_t* mask_of_winners(const uint8_t* mask);

  // The winners' numbers in the pool's input, in N, C, H, W order, for one sample's outputs from
  // `first` on. Where the input is a share of a batch, `before` values lie before it.
  struct Numbers {
    uint32_t base, width;
    const uint32_t* corners;
    const uint8_t* winners;

    uint32_t operator()(int i) const {
      return base + corners[i] + (winners[i] >> 1) * width + (winners[i] & 1);
    }
  };
  Numbers numbers(int64_t first, int64_t before) const;

  uint8_t* pooled_codes() { return codes_.resize(pooled_.size()); }
  void spread_codes(int zero_point, uint8_t* codes) const;

 private:
  Dims pooled_;
  const uint8_t* winners_ = nullptr;
  Buffer<uint32_t> corners_;  // for one sample
  Buffer<uint8_t> mask_, codes_;
};

}  // namespace tiny::detail
