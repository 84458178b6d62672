// Narrow codes, several to a byte.
#pragma once

#include <algorithm>

#include "quantization.h"

namespace tiny::detail {

// Each code is kept as its distance above `lowest`, in 2, 4 or 8 bits.
struct Packing {
  int lowest = 0, bits = 8;

  static Packing of(int low, int high) {
    return {low, high - low < 4 ? 2 : high - low < 16 ? 4 : 8};
  }
  int64_t bytes(int64_t count) const { return (count * bits + 7) / 8; }
};

// Returns the packing with the fewest bits that holds these codes and their zero points.
inline Packing packing_of(const QuantizedTensor& codes) {
  int low = codes.grids[0].zero_point, high = low;
  const auto include = [&](int code) {
    low = std::min(low, code);
    high = std::max(high, code);
  };
  for (const Quantization& grid : codes.grids) include(grid.zero_point);
  for (int64_t i = 0; i < codes.dims.size(); ++i) include(codes.code(i));
  return Packing::of(low, high);
}

}  // namespace tiny::detail
