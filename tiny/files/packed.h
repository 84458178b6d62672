// Arrays of narrow codes, as a .tiny file has them.
#pragma once

#include <optional>

#include "../model/model.h"

namespace tiny::detail {

// Each code's distance above `lowest`, in 2 or 4 bits. The first is in a byte's lowest bits.
struct PackedArray {
  bool is_signed = false;
  int16_t lowest = 0;
  uint8_t bits = 0;
  uint32_t count = 0;
  std::vector<uint8_t> bytes = {};
};

// Nothing unless it holds many codes, which span at most 16 values.
std::optional<PackedArray> packed_form(const Array& array);

// Fills in the array's values. Returns false if `packed` is impossible.
bool unpack(const PackedArray& packed, Array& array);

}  // namespace tiny::detail
