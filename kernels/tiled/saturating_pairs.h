// Without VNNI, x86 multiplies four codes by four weights in two steps. The first, vpmaddubsw, adds
// the products two by two in 16 bits, and saturates: 255 * 100 + 255 * 100 gives 32,767.
//
// Whether that can happen depends only on the weights. A pair is safe if its sum lies within +-128,
// because 255 * 128 fits. A single weight is safe too. So the second weight of an unsafe pair is
// moved to a second pass, which visits only the steps that have such a weight. Trained weights are
// mostly small, and weights of 7 bits or fewer are always safe.
#pragma once

#include <vector>

#include "../quantize/quantization.h"
#include "../runtime/isa.h"

namespace tiny::detail::tiled {

// For one vector of columns.
struct SecondPass {
  std::vector<int32_t> steps;
  std::vector<uint8_t> weights;  // a vector for each of those steps

  // Takes the unsafe weights out of packed ones, whose steps lie `pitch` bytes apart.
  SecondPass(uint8_t* packed, int pitch, const std::vector<int32_t>& all_steps, int lanes);

  // Adds their products to what the first pass, `tile`, has left in the vector from `column` on.
  void run(Tile tile, int column, const Isa& isa) const;
};

// Whether so few of these int8 weights need a second pass that this method is faster than int16.
bool has_few_unsafe_pairs(const QuantizedTensor& weights, int lanes);

}  // namespace tiny::detail::tiled
