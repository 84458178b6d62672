// A layer's float weights and bias as the integers that its kernel takes.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "../quantize/quantization.h"

namespace tiny::detail {

inline constexpr int most_group_factor = 16;   // so that a factor can be stored in 4 bits
inline constexpr int largest_packed_code = 7;  // the same for a narrow code

// With one scale for a whole filter, narrow codes are too coarse for most of its weights. So the
// filter is cut into groups of `size` weights, and each group gets a whole number, its factor:
//
//   real = the filter's scale * the group's factor * the narrow code
//
// The factor times the narrow code is an ordinary int8 code, so the kernels know nothing of groups.
// A filter's last group may be shorter than the others.
struct WeightGroups {
  int size = 0;                         // 0 if there are no groups
  std::vector<uint8_t> factors = {};    // for each filter, for each of its groups
  int last_code = largest_packed_code;  // the largest narrow code

  int in_filter(int filter_size) const { return (filter_size + size - 1) / size; }
  // `weight` counts through all filters.
  int factor_of(int weight, int filter_size) const {
    return factors[weight / filter_size * in_filter(filter_size) + weight % filter_size / size];
  }
};

struct QuantizedWeights {
  QuantizedTensor codes;
  std::vector<int32_t> bias;  // one for each output channel, in units of sum_scale
  WeightGroups groups = {};   // `codes` are already multiplied by their factors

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
  int group_size = 0;  // 0 for no groups

  int last_narrow_code() const { return (1 << (bits - 1)) - 1; }
  // Whether such a filter has more than one group.
  bool cuts(int filter_size) const {
    return per_channel && group_size > 0 && group_size < filter_size;
  }
  // The largest factor of a group. Times a narrow code, it must fit int8. So it is 1 at 8 bits, and
  // those weights get no groups.
  int last_factor(int filter_size) const {
    return cuts(filter_size) ? std::min(most_group_factor, 127 / last_narrow_code()) : 1;
  }
};

// Each filter's grid reaches its largest weight, or further if its bias would not fit otherwise.
void choose_channel_grids(const Tensor& weights, std::span<const float> bias, float input_scale,
                          WeightRule rule, std::vector<Quantization>& grids);

// `bias` may be empty. Reuses the memory of `result`. Throws Divergence on NaN and infinity.
void quantize_weights(const Tensor& weights, std::span<const float> bias, float input_scale,
                      WeightRule rule, QuantizedWeights& result);

// The bias alone, for weights that are codes already. Throws if it does not fit.
void quantize_bias(std::span<const float> bias, float input_scale, QuantizedWeights& result);

// weight_groups.cpp

// A part of quantize_weights: fills in the codes and the groups, once the grids are chosen.
void round_in_groups(const Tensor& weights, WeightRule rule, QuantizedWeights& result);

// The codes divided by their groups' factors. The weights must have groups.
std::vector<int8_t> narrow_codes(const QuantizedWeights& weights);

// The code that weight number `weight` would get for this value, if its filter kept its scale and
// its group kept its factor. The weights need not have groups.
int code_on_same_grid(const QuantizedWeights& weights, int weight, float real);

// The bits that each code takes when it is packed: 2, 4 or 8. Factors are not counted.
int packed_bits(const QuantizedWeights& weights);

}  // namespace tiny::detail
