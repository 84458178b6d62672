// A layer's float weights and bias as the integers that its kernel takes.
#pragma once

#include <span>
#include <vector>

#include "../quantize/quantization.h"

namespace tiny::detail {

struct QuantizedWeights {
  QuantizedTensor codes;
  std::vector<int32_t> bias;  // one for each output channel, in units of sum_scale

  // The real value of one unit of a channel's accumulator.
  double sum_scale(int channel, float input_scale) const {
    return double{input_scale} * codes.grid(channel).scale;
  }
};

struct WeightRule {
  bool per_channel = true;  // symmetric int8; otherwise uint8 with one range
  int bits = 8;
  // Backward multiplies each channel's gradient by its scale, and quantizes all channels together.
  // The gradient of a channel with a far smaller scale would be lost in the rounding. So training
  // keeps every scale at 1/16 of the largest or more.
  bool close_scales = false;
};

// Each filter's grid reaches its largest weight, or further if its bias would not fit otherwise.
void choose_channel_grids(const Tensor& weights, std::span<const float> bias, float input_scale,
                          WeightRule rule, std::vector<Quantization>& grids);

// `bias` may be empty. Reuses the memory of `result`. Throws Divergence on NaN and infinity.
void quantize_weights(const Tensor& weights, std::span<const float> bias, float input_scale,
                      WeightRule rule, QuantizedWeights& result);

// The bias alone, for weights that are codes already. Throws if it does not fit.
void quantize_bias(std::span<const float> bias, float input_scale, QuantizedWeights& result);

}  // namespace tiny::detail
