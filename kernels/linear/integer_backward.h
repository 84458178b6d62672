// A linear layer's backward pass on codes, for networks and for direct calls alike.
#pragma once

#include <tuple>

#include "gradient_codes.h"
#include "integer_product.h"
#include "product_gradients.h"

namespace tiny::detail {

// One backward pass's operands and results. Batches have their channels innermost.
struct BackwardCall {
  int batch;
  const uint8_t* input;                // the codes that the forward pass read
  const float* gradient;               // for the output
  const uint8_t* clip_mask;            // may be null, as may any result that nobody needs
  float* input_gradient = nullptr;     // is written
  float* weight_gradient = nullptr;    // is added to
  float* bias_gradient = nullptr;      // is added to
  const uint8_t* winners = nullptr;    // if `gradient` is for a max pool's output: see unpooling.h
  const JoinedPass* finish = nullptr;  // see GradientCodes::quantize
  bool adds = false;                   // if set, `input_gradient` is added to
};

class IntegerBackward {
 public:
  // It uses the weights and the input grid that `forward` has at the time of each run.
  explicit IntegerBackward(const IntegerProduct& forward, Changes changes = Changes::each_batch)
      : forward_(forward), products_(forward.convolution(), changes) {}

  void run(const BackwardCall& call, const GradientRule& rule, Scratch& scratch);

  // The values of the last run, for traces and benchmarks.
  const GradientCodes& codes() const { return codes_; }
  std::span<const float> weight_gradient_scales() const { return weight_gradient_scales_; }
  std::string kernel_names() const { return products_.kernel_names(); }

 private:
  template <class Sum>
  void add_with_team(const BackwardCall& call, const Share& share, Scratch& scratch);

  const IntegerProduct& forward_;
  GradientCodes codes_;
  ProductGradients<uint8_t> products_;
  std::vector<float> weight_gradient_scales_;  // the real value of 1 in each filter's sums
  std::tuple<Buffer<int32_t>, Buffer<int64_t>> team_sums_;
};

}  // namespace tiny::detail
