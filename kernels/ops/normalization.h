// Batch norm's passes over a batch. They work on the stored values, which are floats or codes. The
// constants of each channel include the codes' scale and zero point. On codes, no result depends on
// how a team shares the batch: sums are integers, or are made for each sample and added exactly.
#pragma once

#include <variant>
#include <vector>

#include "../base/exact_sums.h"
#include "../runtime/isa.h"
#include "../runtime/per_channel.h"
#include "../runtime/team.h"

namespace tiny::detail {

struct ChannelStatistics {
  float mean, variance, low, high;
};

// factor * value + offset
struct Affine {
  float factor, offset;
};

class Normalization {
 public:
  void measure(Dims dims, const float* values, std::vector<ChannelStatistics>& channels);
  // The mean and the variance are of the whole batch. `low` and `high` are of this share only.
  void measure(Dims dims, const uint8_t* codes, const Share& share,
               std::vector<ChannelStatistics>& channels);

  // output = factor * value + offset, with one Affine for each channel.
  void apply(Dims dims, const float* values, const std::vector<Affine>& affines, float* output);
  // The same for codes. The affines give steps of the output's grid, which are rounded and clamped.
  void apply(Dims dims, const uint8_t* values, const std::vector<Affine>& affines, Clamp limits,
             uint8_t* output, uint8_t* mask);

  // Each channel's sums of gradient, and of gradient * (value - mean). `mask` may be null.
  struct GradientSums {
    const float *plain, *weighted;
  };
  template <class Value>
  GradientSums sum_gradient(Dims dims, const Value* values, const float* gradient,
                            const uint8_t* mask, const std::vector<ChannelStatistics>& channels,
                            const Share& share);

  // Replaces the gradient with the input's: gain * gradient + affine(value - mean). Call
  // `sum_gradient`, then `plan_input_gradient`, and then `input_gradient` for each run of pixels.
  void plan_input_gradient(std::variant<const float*, const uint8_t*> values, float* gradient,
                           const uint8_t* mask, const std::vector<float>& gains,
                           const std::vector<Affine>& affines);
  void input_gradient(int64_t first, int count) const;

 private:
  void spread(const std::vector<Affine>& affines);

  PerChannel<float> centres_, factors_, offsets_, gains_;
  ChannelTotals<float> totals_;
  ChannelTotals<int32_t> code_totals_;
  Buffer<int64_t> code_sums_;
  Buffer<float> sample_sums_, gradient_sums_;
  ExactSums exact_;
  // From plan_input_gradient.
  std::variant<const float*, const uint8_t*> values_;
  float* gradient_ = nullptr;
  const uint8_t* mask_ = nullptr;
};

}  // namespace tiny::detail
