// How a .tiny file stores an array of codes that have 4 bits or fewer.
#pragma once

#include <optional>

#include "../model/model.h"

namespace tiny::detail {

// Stores each code minus `lowest`, in 2 or 4 bits. The first code of a byte is in its lowest bits.
struct PackedArray {
  bool is_signed = false;
  int16_t lowest = 0;
  uint8_t bits = 0;
  uint32_t count = 0;
  std::vector<uint8_t> bytes = {};
};

// Returns std::nullopt unless the array has at least 64 codes, and they span at most 16 values.
std::optional<PackedArray> packed_form(const Array& array);

// Fills in the array's values. Returns false if `packed` is invalid.
bool unpack(const PackedArray& packed, Array& array);

}  // namespace tiny::detail
