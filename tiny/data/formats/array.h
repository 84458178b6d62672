// Numbers as a file gives them, before they are understood as pixels, labels or anything else.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "source.h"

namespace tiny::detail::data {

inline bool is_byte(float value) {
  return value >= 0 && value <= 255 && value == static_cast<float>(static_cast<int>(value));
}

// A list of numbers. They are kept as bytes while all are whole and from 0 to 255, and otherwise as
// floats. So a pixel takes one byte, even from a file of text or doubles. One of the two vectors is
// empty.
struct Numbers {
  std::vector<uint8_t> bytes;
  std::vector<float> reals;

  int64_t size() const { return std::ssize(bytes) + std::ssize(reals); }
  float operator[](int64_t i) const { return reals.empty() ? bytes[i] : reals[i]; }
  void push_back(float value) {
    if (reals.empty() && is_byte(value)) return bytes.push_back(static_cast<uint8_t>(value));
    if (!bytes.empty()) widen();
    reals.push_back(value);
  }
  void append(std::span<const float> values);
  void widen();  // moves the bytes to the reals
};

struct Array {
  std::string name;           // of its file, for messages
  std::vector<int64_t> dims;  // the first counts the samples, the last varies fastest
  Numbers numbers = {};
  bool stored_as_bytes = false;

  int count() const { return dims.empty() ? 0 : static_cast<int>(dims[0]); }
};

// How a binary file spells one number.
struct Element {
  char kind;  // 'u'nsigned, signed 'i'nteger or 'f'loat, as NumPy has them
  int size;   // 1, 2, 4 or 8 bytes
  bool big_endian;
};

// Reads all the rest of `source`, which must be just what its header promised.
Array read_array(Source& source, const std::vector<int64_t>& dims, Element element);

// Axis i of the result is axis order[i] of `array`.
Array transposed(const Array& array, std::span<const int> order);

// A quick way to turn N x H x W x C into N x C x H x W, and N x L x C into N x C x L.
Array with_last_axis_second(const Array& array);

inline std::string dims_text(std::span<const int64_t> dims) { return joined(dims, "x"); }

}  // namespace tiny::detail::data
