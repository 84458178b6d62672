// A frozen linear layer's weights and biases, moved by integer gradients. reference/learning.h has
// the plain form.
#pragma once

#include "integer_gradient.h"
#include "integer_product.h"
#include "product_gradients.h"

namespace tiny::detail {

// For each filter: how far a fine weight and the bias fall if their gradient's sum is 1, at a
// learning rate of one millionth.
struct Paces {
  std::vector<Pace> weights, biases;
};

// The int8 code of a byte is int8_t(byte ^ flip). So a uint8 weight learns as its code minus 128.
inline uint8_t flip_of(const QuantizedTensor& codes) {
  return codes.type == CodeType::uint8 ? 0x80 : 0;
}

struct UpdateCall {
  int batch;
  const uint8_t* input;     // the codes that the forward pass read
  const uint8_t* gradient;  // for the accumulators: an IntegerGradient's codes,
  int exponent;             // and its exponent
  Pace rate;
  uint32_t weights_key, biases_key;
};

class LearningWeights {
 public:
  // Updates change the weights of `product`. Both `product` and `paces` must outlive this object.
  LearningWeights(IntegerProduct& product, const Paces& paces, std::vector<int8_t> low_bytes)
      : product_(product),
        paces_(paces),
        low_bytes_(std::move(low_bytes)),
        products_(product.convolution()) {}

  void update(const UpdateCall& call, Scratch& scratch);

  const std::vector<int8_t>& low_bytes() const { return low_bytes_; }

 private:
  template <class Sum>
  void update_filter(int filter, const Sum* sums, int factor, const UpdateCall& call);

  IntegerProduct& product_;
  const Paces& paces_;
  std::vector<int8_t> low_bytes_;
  ProductGradients<uint8_t> products_;
  Buffer<int64_t> channel_sums_;
  Buffer<int16_t> centred_input_;
};

}  // namespace tiny::detail
