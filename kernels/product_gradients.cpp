#include "product_gradients.h"

#include "vectorized.h"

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

void store_scaled(const Sums& block, float scale, bool add, float* result) {
  const auto store = [&]<class Sum>(const Sum* sums) {
    vectorized<scale_loop<Sum>>(sums, scale, add, result + block.first, block.count);
  };
  block.reals ? store(block.reals) : block.integers(store);
}

}  // namespace

template <class Value>
void ProductGradients<Value>::replan_unless_current(bool symmetric) {
  if (isa_ != &current_isa()) weight_sums_.reset();
  if (isa_ != &current_isa() || symmetric != symmetric_) input_sums_.reset();
  isa_ = &current_isa();
  symmetric_ = symmetric;
}

template <class Value>
void ProductGradients<Value>::of_input(int batch, Images<Value> gradient,
                                       const Weights<Value>& weights, float scale, float* result,
                                       Scratch& scratch) {
  bool symmetric = false;
  if constexpr (!std::is_same_v<Value, float>) symmetric = is_symmetric(weights);
  replan_unless_current(symmetric);
  if (!input_sums_)
    input_sums_ = WeightedSums<Value>::plan(conv_, layer_backward(conv_), symmetric);
  input_sums_->set_weights(weights, false);
  const auto store = [&](const Sums& block) { store_scaled(block, scale, false, result); };
  input_sums_->run(batch, gradient, store, scratch);
}

template <class Value>
void ProductGradients<Value>::of_weights(int batch, Images<Value> input, Images<Value> gradient,
                                         std::span<const float> scales, float* result,
                                         Scratch& scratch) {
  replan_unless_current(symmetric_);
  if (!weight_sums_) weight_sums_ = WeightGradient<Value>::plan(conv_);
  if (conv_.transposed) std::swap(input, gradient);
  const auto add = [&](const Sums& filter) {
    store_scaled(filter, scales.empty() ? 1 : scales[filter.first / filter.count], true, result);
  };
  weight_sums_->run(batch, input, gradient, add, scratch);
}

template <class Value>
std::string ProductGradients<Value>::kernel_names() const {
  const std::string input = input_sums_ ? input_sums_->name() : "";
  const std::string weights = weight_sums_ ? weight_sums_->name() : "";
  if (input.empty() || weights.empty()) return input + weights;
  return input == weights ? input : input + "; " + weights;
}

template class ProductGradients<float>;
template class ProductGradients<uint8_t>;

}  // namespace tiny::detail
