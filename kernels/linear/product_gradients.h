// A linear layer's two backward products, on floats or on codes.
#pragma once

#include <span>

#include "../runtime/per_channel.h"
#include "../tiled/kernel.h"

namespace tiny::detail {

// A dense kernel, and perhaps a sparse one for the same sums.
template <class Kind>
struct DenseOrSparse {
  std::unique_ptr<Kind> dense;
  Sparse<Kind> sparse = {};
  Kind* last = nullptr;
  int largest_batch = 0;
  bool dense_has_weights = false, sparse_has_weights = false;

  // Returns the kernel that will be faster on this gradient.
  template <class Value>
  Kind& choose(int batch, Images<Value> gradient, Scratch& scratch);
  std::string name() const { return last ? last->name() : ""; }
};

template <class Value>
class ProductGradients {
 public:
  explicit ProductGradients(const Convolution& conv, Changes changes = Changes::each_batch)
      : conv_(conv), changes_(changes) {}

  // The sums, without any scale. The sink gets the weights' sums one filter at a time.
  void input_sums(int batch, Images<Value> gradient, const Weights<Value>& weights, Sink sink,
                  Scratch& scratch);
  void weight_sums(int batch, Images<Value> input, Images<Value> gradient, Sink sink,
                   Scratch& scratch);

  // result = scale * (gradient x weights), or with `add`, result += the same
  void of_input(int batch, Images<Value> gradient, const Weights<Value>& weights, float scale,
                float* result, Scratch& scratch, bool add = false);

  // result += scales[output channel] * (input x gradient). No scales means 1.
  void of_weights(int batch, Images<Value> input, Images<Value> gradient,
                  std::span<const float> scales, float* result, Scratch& scratch);

  // The names of the kernels that have run, with the input gradient's kernel first.
  std::string kernel_names() const;

 private:
  Convolution conv_;
  Changes changes_;
  Planned<DenseOrSparse<WeightedSums<Value>>> input_sums_;
  Planned<DenseOrSparse<WeightGradient<Value>>> weight_sums_;
};

// Writes scale * sum, or adds it, to the block's place in `result`.
void store_scaled(const Sums& block, float scale, bool add, float* result);

// Adds each channel's sum of float gradients to its bias's gradient.
void add_bias_gradient(const float* gradient, Dims dims, ChannelTotals<float>& totals, float* bias);

}  // namespace tiny::detail
