// Stochastic rounding adds a random fraction and rounds down, so 3.2 becomes 4 one time in five and
// otherwise 3. If we rounded to the nearest code, small gradients would all become 0, and the
// network would learn nothing from them. With stochastic rounding, each is right on average.
#pragma once

#include "quantization.h"

namespace tiny::detail {

// Random bits for value number `index`. Each layer has a new key in each training step. The bits
// are a hash of the key and the index, so they do not depend on the order in which threads ask.
inline uint32_t random_bits(uint32_t key, uint32_t index) {
  const uint32_t bits = (index ^ key) * 0x9E3779B1;
  return (bits ^ (bits >> 15)) * 0x85EBCA6B;
}

// A random fraction from 0 up to 1, made from the top 16 random bits.
inline float noise(uint32_t key, uint32_t index) {
  return static_cast<float>(static_cast<int32_t>(random_bits(key, index) >> 16)) * 0x1p-16F;
}

// The grid for stochastic rounding, which includes both ends of the range. Quantization::of may
// leave one end half a step outside its codes, and values there would always be rounded inwards.
// The definition is in quantization.cpp.
Quantization enclosing_grid(Range range, int bits);

}  // namespace tiny::detail
