// What the convolution kernels multiply. `Value` is float for real values and uint8_t for codes.
#pragma once

#include <type_traits>

#include "../base/index.h"
#include "quantization.h"

namespace tiny::detail {

// The type of a sum. It cannot overflow: 2^31 products of 255 * 255 need only 47 bits.
template <class Value>
using Wide = std::conditional_t<std::is_same_v<Value, float>, float, int64_t>;

// One factor of one product, and where it came from.
template <class Value>
struct Factor {
  Index at;
  Wide<Value> value, zero_point;
  bool is_padding = false;

  Wide<Value> centred() const { return value - zero_point; }
};

// A batch of activations or gradients, channels innermost.
template <class Value>
struct Images {
  const Value* data;
  Shape shape;
  int zero_point = 0;

  bool contains(int y, int x) const {
    return y >= 0 && y < shape.height && x >= 0 && x < shape.width;
  }

  // Padding is real 0, whose code is the zero point and not the byte 0.
  Factor<Value> operator[](Index at) const {
    const Wide<Value> zero = zero_point;
    if (!contains(at.y, at.x)) return {at, zero, zero, true};
    return {at, static_cast<Wide<Value>>(data[interleaved_offset(shape, at)]), zero};
  }
};

// Whether all codes are `zero`. That is common in the gradient of a correctly classified sample.
inline bool is_all_zero(const uint8_t* codes, int count, uint8_t zero) {
  uint8_t differences = 0;
  for (int i = 0; i < count; ++i) differences |= codes[i] ^ zero;
  return differences == 0;
}

// Weights, in O, C / groups, H, W order.
template <class Value>
using Weights = std::conditional_t<std::is_same_v<Value, float>, Tensor, QuantizedTensor>;

inline Factor<float> weight(const Tensor& weights, Index at) {
  return {at, weights(at.n, at.c, at.y, at.x), 0};
}

inline Factor<uint8_t> weight(const QuantizedTensor& weights, Index at) {
  return {at, weights.code(planar_offset(weights.dims.sample(), at)),
          weights.grid(at.n).zero_point};
}

}  // namespace tiny::detail
