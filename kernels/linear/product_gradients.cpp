#include "product_gradients.h"

#include "../runtime/vectorized.h"

namespace tiny::detail {
namespace {

template <class Sum>
void scale_loop(const Sum* __restrict sums, float scale, bool add, float* __restrict result,
                int count) {
  for (int i = 0; i < count; ++i) {
    const float value = static_cast<float>(sums[i]) * scale;
    result[i] = add ? result[i] + value : value;
  }
}

void sum_loop(const float* __restrict values, float* __restrict sums, int count) {
  for (int i = 0; i < count; ++i) sums[i] += values[i];
}

// Estimates the fraction of pairs of codes that are not both zero. It reads up to 1,536 codes.
double share_of_nonzero_words(int batch, Images<uint8_t> gradient) {
  const int64_t size = int64_t{batch} * gradient.shape.size();
  const int length = static_cast<int>(std::min<int64_t>(size, 32));
  const int64_t runs = size / length, looks = std::min<int64_t>(runs, 48);
  const auto zero = static_cast<uint8_t>(gradient.zero_point);
  int zeros = 0;
  for (int64_t look = 0; look < looks; ++look) {
    // Equal steps could read the same corner of every picture. Steps of a large prime avoid that.
    const uint8_t* run = gradient.data + look * 2'654'435'761 % runs * length;
    for (int i = 0; i < length; ++i) zeros += run[i] == zero;
  }
  const double share = zeros / static_cast<double>(looks * length);
  return 1 - share * share;
}

}  // namespace

void store_scaled(const Sums& block, float scale, bool add, float* result) {
  const auto store = [&]<class Sum>(const Sum* sums) {
    vectorized<scale_loop<Sum>>(sums, scale, add, result + block.first, block.count);
  };
  block.reals ? store(block.reals) : block.integers(store);
}

template <class Kind>
template <class Value>
Kind& DenseOrSparse<Kind>::choose(int batch, Images<Value> gradient, Scratch& scratch) {
  last = dense.get();
  if constexpr (std::is_same_v<Value, uint8_t>) {
    if (!sparse.kernel || sparse.pays_below <= 0) return *last;
    if (batch > largest_batch) {  // both kernels allocate now, so that later steps need not
      largest_batch = batch;
      sparse.kernel->reserve(batch, scratch);
    } else if (share_of_nonzero_words(batch, gradient) < sparse.pays_below) {
      last = sparse.kernel.get();
    }
  }
  return *last;
}

template <class Value>
void ProductGradients<Value>::input_sums(int batch, Images<Value> gradient,
                                         const Weights<Value>& weights, Sink sink,
                                         Scratch& scratch) {
  bool symmetric = false;
  if constexpr (std::is_same_v<Value, uint8_t>) symmetric = is_symmetric(weights);
  const auto plan = [&] {
    DenseOrSparse<WeightedSums<Value>> both{
        WeightedSums<Value>::plan(conv_, layer_backward(conv_), weights, changes_)};
    if constexpr (std::is_same_v<Value, uint8_t>) {
      const bool packs = changes_ != Changes::each_sample || !conv_.is_dense();
      if (packs) both.sparse = sparse_input_gradient(conv_);
    }
    return both;
  };
  auto& both = input_sums_.current(symmetric, plan);
  auto& kernel = both.choose(batch, gradient, scratch);
  bool& has_weights =
      &kernel == both.dense.get() ? both.dense_has_weights : both.sparse_has_weights;
  if (!has_weights) kernel.set_weights(weights, changes_ == Changes::never);
  has_weights = changes_ == Changes::never;
  kernel.run(batch, gradient, sink, scratch);
}

template <class Value>
void ProductGradients<Value>::weight_sums(int batch, Images<Value> input, Images<Value> gradient,
                                          Sink sink, Scratch& scratch) {
  const auto plan = [&] {
    DenseOrSparse<WeightGradient<Value>> both{WeightGradient<Value>::plan(conv_)};
    if constexpr (std::is_same_v<Value, uint8_t>) both.sparse = sparse_weight_gradient(conv_);
    return both;
  };
  if (conv_.transposed) std::swap(input, gradient);
  const auto& kernel = weight_sums_.current(false, plan).choose(batch, gradient, scratch);
  kernel.run(batch, input, gradient, sink, scratch);
}

template <class Value>
void ProductGradients<Value>::of_input(int batch, Images<Value> gradient,
                                       const Weights<Value>& weights, float scale, float* result,
                                       Scratch& scratch, bool add) {
  const auto store = [&](const Sums& block) { store_scaled(block, scale, add, result); };
  Sink sink = store;
  sink.destination = result;
  input_sums(batch, gradient, weights, sink, scratch);
}

template <class Value>
void ProductGradients<Value>::of_weights(int batch, Images<Value> input, Images<Value> gradient,
                                         std::span<const float> scales, float* result,
                                         Scratch& scratch) {
  const auto add = [&](const Sums& filter) {
    store_scaled(filter, scales.empty() ? 1 : scales[filter.first / filter.count], true, result);
  };
  weight_sums(batch, input, gradient, add, scratch);
}

template <class Value>
std::string ProductGradients<Value>::kernel_names() const {
  const std::string input = input_sums_.plan.name(), weights = weight_sums_.plan.name();
  if (input.empty() || weights.empty()) return input + weights;
  return input == weights ? input : input + "; " + weights;
}

void add_bias_gradient(const float* gradient, Dims dims, ChannelTotals<float>& totals,
                       float* bias) {
  totals.accumulate(dims, 1, [&](int64_t at, int count, int piece) {
    vectorized<sum_loop>(gradient + at, totals.lanes(piece, 0), count);
  });
  sum_loop(totals.fold<ChannelTotals<float>::plus>(0), bias, dims.c);
}

template class ProductGradients<float>;
template class ProductGradients<uint8_t>;

}  // namespace tiny::detail
