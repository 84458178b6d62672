// Stochastic rounding adds a random fraction and rounds down, so 3.2 becomes 4 one time in five and
// otherwise 3. Rounded to the nearest code, small gradients would all be 0, and teach nothing. This
// way each is right on average.
#pragma once

#include "quantization.h"

namespace tiny::detail {

// Random bits for value number `index`. Each training step and layer has a key of its own. It is a
// hash and not a generator, so threads may ask in any order and get the same.
inline uint32_t random_bits(uint32_t key, uint32_t index) {
  const uint32_t bits = (index ^ key) * 0x9E3779B1;
  return (bits ^ (bits >> 15)) * 0x85EBCA6B;
}

// The top 16 of them, as a fraction from 0 up to 1.
inline float noise(uint32_t key, uint32_t index) {
  return static_cast<float>(static_cast<int32_t>(random_bits(key, index) >> 16)) * 0x1p-16F;
}

// The grid to round onto. Quantization::of may leave one end of the range half a step outside its
// codes, where values would always be rounded inwards. This one holds both (quantization.cpp).
Quantization enclosing_grid(Range range, int bits);

}  // namespace tiny::detail
