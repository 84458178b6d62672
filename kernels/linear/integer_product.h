// A linear layer's forward pass on codes: sums of products, plus bias, to codes or to reals.
// Training, frozen models and direct calls all come through here.
#pragma once

#include "../quantize/tflite_rounding.h"
#include "../runtime/per_channel.h"
#include "../tiled/kernel.h"
#include "weights.h"

namespace tiny::detail {

class IntegerProduct {
 public:
  explicit IntegerProduct(const Convolution& conv) : conv_(conv) {}
  IntegerProduct(const IntegerProduct&) = delete;

  // To set it up, fill in `weights` and make these three calls in order.
  QuantizedWeights weights;
  void pack_weights(Changes changes = Changes::each_batch);
  void set_input(const Quantization& input);
  // Finds the multipliers and shifts.
  void set_output(const Quantization& output, bool relu, Requantizing rule = Requantizing::once);
  // Call this if the codes and biases have changed, but not their grids. It uses no float.
  void take_changed_weights();

  // The whole layer in one pass. The clip mask and `seen`, the real outputs' range, may be null.
  void to_codes(int batch, const uint8_t* input, uint8_t* output, uint8_t* mask, Range* seen,
                Scratch& scratch, const JoinedPass* after = nullptr) const;

  // The same in two passes, for an output grid that fits this batch. `accumulate` keeps the sums in
  // `scratch`, and returns their real range. Then call `set_output`, and then `requantize`.
  Range accumulate(int batch, const uint8_t* input, Scratch& scratch);
  void requantize(uint8_t* output, uint8_t* mask) const;

  // These need no output grid. They give the sums without the bias, or the real values.
  void sum(int batch, const uint8_t* input, Sink sink, Scratch& scratch) const;
  void to_reals(int batch, const uint8_t* input, float* output, Scratch& scratch) const;

  const Convolution& convolution() const { return conv_; }
  const Quantization& input() const { return input_; }
  const Quantization& output() const { return output_; }
  Rescale rescale(int channel) const {
    return {multipliers_[channel], shifts_[channel], rounds_twice_ && shifts_[channel] > 31};
  }
  int64_t largest_sum(int channel) const;  // bounds the absolute value, with the bias
  std::string kernel_name() const { return sums_.plan->name(); }

 private:
  Rescale tflite_rescale_of(int channel, Requantizing rule) const;
  void requantize(const Sums& sums, uint8_t* output, uint8_t* mask) const;

  Convolution conv_;
  Planned<std::unique_ptr<WeightedSums<uint8_t>>> sums_;

  Quantization input_, output_;
  Clamp clamp_{};
  PerChannel<int32_t> bias_, multipliers_, shifts_;
  PerChannel<float> scales_;
  bool rounds_twice_ = false, has_long_shifts_ = false;
  RequantizeKernel narrow_requantize_ = nullptr;

  // Between accumulate and requantize. One pointer is set.
  int64_t kept_count_ = 0;
  int32_t* kept_narrow_ = nullptr;
  int64_t* kept_wide_ = nullptr;
};

}  // namespace tiny::detail
