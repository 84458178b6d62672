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
  Share share = {};  // the grid and the random numbers are those of the whole batch
};

class GradientCodes {
 public:
  // Applies the clip mask too. Throws Divergence on NaN. With `winners`, `gradient` is for a max
  // pool's output, while `mask` and `dims` are for that pool's input (unpooling.h).
  void quantize(const float* gradient, const uint8_t* mask, Dims dims,
                const QuantizedTensor& weights, const GradientRule& rule,
                const uint8_t* winners = nullptr);

  // The arguments of the last call. The pointers are valid only while the caller keeps the values.
  struct Given {
    const float* gradient = nullptr;
    const uint8_t* mask = nullptr;
    Dims dims;
  };
  const Given& given() const { return given_; }

  Images<uint8_t> images() const { return {codes_.data(), shape_, grid_.zero_point}; }
  const Quantization& grid() const { return grid_; }
  int64_t size() const { return codes_.size(); }
  // The gradient that one step stands for in this channel.
  float step(int channel) const { return grid_.scale / scales_[channel]; }
  int64_t channel_sum(int channel) const { return channel_sums_[channel]; }  // of code - zero point

 private:
  Quantization find_grid(const GradientRule& rule) const;
  void round(const GradientRule& rule, bool is_pooled, uint8_t* codes);

  Given given_;
  Unpooling unpooling_;
  Shape shape_;
  Buffer<uint8_t> codes_;
  Quantization grid_;
  PerChannel<float> scales_, to_steps_;
  ChannelTotals<int32_t> totals_;
  Buffer<int64_t> channel_sums_;
  PlanarIndices indices_;
};

}  // namespace tiny::detail
