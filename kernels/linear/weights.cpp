#include "weights.h"

#include <algorithm>
#include <cmath>

#include "../base/fail.h"
#include "../quantize/extremes.h"
#include "../quantize/fast_rounding.h"
#include "../runtime/parallel.h"
#include "../runtime/vectorized.h"
#include "../tiled/kernel.h"

namespace tiny::detail {
namespace {

// The least weight scale at which this bias is at most 2^30 units of the accumulator.
float scale_to_fit(float bias, float input_scale) {
  const double scale = std::abs(bias) / (double{input_scale} * largest_bias) * (1 + 0x1p-20);
  return require_finite({0, static_cast<float>(scale)}, "the bias").max;
}

Quantization choose_tensor_grid(const Tensor& weights, std::span<const float> bias,
                                float input_scale, int bits) {
  const Range range = require_finite(
      vectorized<extremes_loop>(weights.data(), weights.size()).range(), "the weights");
  Quantization grid = Quantization::of(range, bits);
  for (const float one : bias) grid.scale = std::max(grid.scale, scale_to_fit(one, input_scale));
  return grid;
}

}  // namespace

void choose_channel_grids(const Tensor& weights, std::span<const float> bias, float input_scale,
                          WeightRule rule, std::vector<Quantization>& grids) {
  const int channels = weights.dims().n, size = weights.dims().sample().size();
  Quantization unit = Quantization::symmetric(1, rule.bits);
  unit.min_code *= rule.last_factor(size);
  unit.max_code *= rule.last_factor(size);
  grids.assign(channels, unit);
  for_samples(channels, size, [&](int64_t c) {
    const Range range = vectorized<extremes_loop>(weights.data() + c * size, size).range();
    const float largest = std::isnan(range.max) ? range.max : std::max(-range.min, range.max);
    grids[c].scale = largest / static_cast<float>(unit.max_code);
  });

  float largest = 0;
  for (int c = 0; c < channels; ++c) {
    float& scale = grids[c].scale;
    require_finite({0, scale}, "the weights");
    if (!bias.empty()) scale = std::max(scale, scale_to_fit(bias[c], input_scale));
    largest = std::max(largest, scale);
  }
  if (largest == 0) largest = unit.scale;
  for (Quantization& grid : grids) {
    if (rule.close_scales || grid.scale == 0) grid.scale = std::max(grid.scale, largest / 16);
    grid.scale = std::max(grid.scale, smallest_scale);
  }
}

void quantize_weights(const Tensor& weights, std::span<const float> bias, float input_scale,
                      WeightRule rule, QuantizedWeights& result) {
  QuantizedTensor& codes = result.codes;
  codes.dims = weights.dims();
  codes.type = rule.per_channel ? CodeType::int8 : CodeType::uint8;
  if (rule.per_channel) {
    choose_channel_grids(weights, bias, input_scale, rule, codes.grids);
  } else {
    codes.grids.assign(1, choose_tensor_grid(weights, bias, input_scale, rule.bits));
  }
  codes.bytes.resize(weights.size());
  const int size = codes.dims.sample().size();
  if (rule.last_factor(size) > 1) {
    round_in_groups(weights, rule, result);
  } else {
    result.groups = {};
    for_samples(codes.dims.n, size, [&](int64_t c) {
      vectorized<to_codes_loop>(weights.data() + c * size, size, codes.grid(static_cast<int>(c)),
                                codes.bytes.data() + c * size);
    });
  }
  quantize_bias(bias, input_scale, result);
}

void quantize_bias(std::span<const float> bias, float input_scale, QuantizedWeights& result) {
  result.bias.assign(result.codes.dims.n, 0);
  for (int c = 0; c < std::ssize(bias); ++c) {
    const double units = std::nearbyint(bias[c] / result.sum_scale(c, input_scale));
    if (!(std::abs(units) <= largest_bias)) {
      fail(
          "a bias of {} is {} units of channel {}'s accumulator, over the limit of 2^30; give its "
          "weights a larger scale",
          bias[c], units, c);
    }
    result.bias[c] = static_cast<int32_t>(units);
  }
}

}  // namespace tiny::detail
