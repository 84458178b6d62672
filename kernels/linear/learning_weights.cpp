#include "learning_weights.h"

#include "../tiled/matrix_vector.h"

namespace tiny::detail {
namespace {

template <class Sum, class Product>
void lower_loop(const Sum* __restrict sums, Product multiplier, Product fraction, int shift,
                uint8_t flip, uint8_t* __restrict codes, int8_t* __restrict low_bytes, int count) {
  for (int i = 0; i < count; ++i) {
    const int fine = lowered(256 * static_cast<int8_t>(codes[i] ^ flip) + low_bytes[i],
                             (sums[i] * multiplier + fraction) >> shift);
    codes[i] = static_cast<uint8_t>(code_of_fine(fine) ^ flip);
    low_bytes[i] = static_cast<int8_t>(fine);
  }
}

}  // namespace

// Each weight's gradient is its sum times `factor`.
template <class Sum>
void LearningWeights::update_filter(int filter, const Sum* sums, int factor,
                                    const UpdateCall& call) {
  QuantizedTensor& codes = product_.weights.codes;
  const int count = codes.dims.sample().size();
  const int64_t first = int64_t{filter} * count;
  const Pace pace = paces_.weights[filter].in_step(call.rate, call.exponent);
  const int64_t fraction = random_fraction(pace.shift, random_bits(call.weights_key, filter));
  const auto lower = [&]<class Product>(Product multiplier) {
    vectorized<lower_loop<Sum, Product>>(sums, multiplier, static_cast<Product>(fraction),
                                         pace.shift, flip_of(codes), &codes.bytes[first],
                                         &low_bytes_[first], count);
  };
  // A product of two codes has 15 bits, and the multiplier has 15 too, so an int32 is enough.
  if constexpr (std::is_same_v<Sum, int16_t>) {
    if (pace.shift <= 30) return lower(factor * pace.multiplier);
  }
  lower(int64_t{factor} * pace.multiplier);
}

void LearningWeights::update(const UpdateCall& call, Scratch& scratch) {
  const Convolution& conv = product_.convolution();
  const Images<uint8_t> input{call.input, conv.layer_input(), product_.input().zero_point};
  const Images<uint8_t> gradient{call.gradient, conv.layer_output(), IntegerGradient::zero_point};
  const int filters = gradient.shape.channels;
  int64_t* sums = channel_sums_.resize(filters);
  std::fill_n(sums, filters, 0);
  for (int64_t at = 0; at < int64_t{call.batch} * gradient.shape.size(); at += filters) {
    for (int o = 0; o < filters; ++o) sums[o] += gradient.data[at + o] - gradient.zero_point;
  }

  if (call.batch == 1 && conv.is_dense()) {  // each sum has one term, and most filters have none
    tiled::centre_in_planes(input, 0, centred_input_.resize(input.shape.size()));
    for (int o = 0; o < filters; ++o) {
      if (sums[o] != 0) update_filter(o, centred_input_.data(), static_cast<int>(sums[o]), call);
    }
  } else {
    const auto take = [&](const Sums& filter) {
      filter.integers([&](const auto* of_filter) {
        update_filter(static_cast<int>(filter.first / filter.count), of_filter, 1, call);
      });
    };
    products_.weight_sums(call.batch, input, gradient, take, scratch);
  }

  for (int o = 0; o < filters; ++o) {
    const Pace pace = paces_.biases[o].in_step(call.rate, call.exponent);
    int32_t& bias = product_.weights.bias[o];
    bias = lowered_bias(bias, pace.times(sums[o], random_bits(call.biases_key, o)));
  }
  product_.take_changed_weights();
}

}  // namespace tiny::detail
