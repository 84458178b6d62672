// The gradient that arrives at a linear layer, as uint8 codes. reference/layer.h has the plain
// form.
//
// The input gradient sums over output channels, so per-channel weight scales cannot be taken out of
// that sum. They go into the gradient before it is quantized instead:
//
//   grid.scale * (code - grid.zero_point)  ~  gradient * weight scale of its channel
#pragma once

#include <optional>

#include "../quantize/operands.h"
#include "../runtime/per_channel.h"
#include "../runtime/team.h"
#include "unpooling.h"

namespace tiny::detail {

struct GradientRule {
  int bits = 8;
  std::optional<uint32_t> noise_key = {};  // for stochastic rounding; without one, to nearest
  // If this is set, the gradient is quantized on this grid, without the weights' scales.
  std::optional<Quantization> grid = {};
  Share share = {};          // the grid and the random numbers are those of the whole batch
  uint8_t* room = nullptr;   // memory for the codes; without it, they are kept until the next call
  bool adds_up = true;       // if not, every channel_sum is 0
  bool counts_lost = false;  // see GradientCodes::lost
};

class GradientCodes {
 public:
  // Applies the clip mask too. Throws Divergence on NaN. With `winners`, `gradient` is for a max
  // pool's output, while `mask` and `dims` are for that pool's input (unpooling.h). `finish`
  // completes a run of the gradient just before it is first read. With either of the two, the rule
  // must have no grid.
  void quantize(const float* gradient, const uint8_t* mask, Dims dims,
                const QuantizedTensor& weights, const GradientRule& rule,
                const uint8_t* winners = nullptr, const JoinedPass* finish = nullptr);

  Images<uint8_t> images() const { return {codes_, shape_, grid_.zero_point}; }
  const Quantization& grid() const { return grid_; }
  int64_t size() const { return size_; }
  // The fraction of the nonzero gradients that were rounded to 0, if the rule asked for it. A
  // gradient that a ReLU or a max pool has already made 0 is not counted.
  std::optional<float> lost() const { return lost_; }
  // The gradient that one step stands for in this channel.
  float step(int channel) const { return grid_.scale / scales_[channel]; }
  int64_t channel_sum(int channel) const { return channel_sums_[channel]; }  // of code - zero point

 private:
  // The gradient that is rounded, with its mask. After a max pool, both have the pool's output
  // size.
  struct Given {
    const float* gradient;
    const uint8_t* mask;
    Dims dims;
    bool is_pooled;
  };

  Range find_range(const Given& given, const JoinedPass* finish);
  void round(const Given& given, const GradientRule& rule);
  float count_lost(const Given& given, const uint8_t* codes) const;

  Unpooling unpooling_;
  Shape shape_;
  int64_t size_ = 0;
  uint8_t* codes_ = nullptr;
  Buffer<uint8_t> own_codes_;
  std::optional<float> lost_;
  Quantization grid_;
  PerChannel<float> scales_, to_steps_;
  ChannelTotals<int32_t> totals_;
  Buffer<int64_t> channel_sums_;
  PlanarIndices indices_;
};

}  // namespace tiny::detail
