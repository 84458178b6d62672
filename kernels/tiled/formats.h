// The ways to fill the four-byte words that micro-kernels multiply (see Tile in ../runtime/isa.h).
#pragma once

#include <cstdint>

#include "../runtime/isa.h"

namespace tiny::detail::tiled {

inline constexpr int word_bytes = 4;
// For Pieces: a value that is moved through a table costs as much as this many in a plain loop.
inline constexpr int scattered_cost = 4;

struct Floats {
  using Value = float;
  using Packed = float;
  using Sum = float;
  static constexpr const char* name = "float";
  static constexpr int per_word = 1;
  static Packed pack(float value, int) { return value; }
  static MicroKernel kernel(const Isa& isa, bool lanewise) {
    return lanewise ? isa.lanewise_floats : isa.floats;
  }
};

// Two codes minus their zero point, -255 to 255, as int16. Nothing can saturate: a word's two
// products add up to 130,050 at most. (AVX2's 8-bit multiply adds them in 16 bits, and saturates.)
struct Pairs {
  using Value = uint8_t;
  using Packed = int16_t;
  using Sum = int32_t;
  static constexpr const char* name = "int16 pairs";
  static constexpr int per_word = 2;
  static Packed pack(int code, int zero_point) { return static_cast<Packed>(code - zero_point); }
  static MicroKernel kernel(const Isa& isa, bool lanewise) {
    return lanewise ? isa.lanewise_pairs : isa.pairs;
  }
};

// For depthwise layers, where neighbours in memory feed different sums. Each value gets a word,
// with the same channel of the next pixel in its second half.
struct PixelPairs : Pairs {};

inline uint32_t word_of_pair(int low, int high) {
  return static_cast<uint16_t>(low) | static_cast<uint32_t>(high) << 16;
}

// Four codes as they are, for dot-product instructions. Subtracting 128 makes them signed.
struct Quads {
  using Value = uint8_t;
  using Packed = uint8_t;
  using Sum = int32_t;
  static constexpr const char* name = "8-bit quads";
  static constexpr int per_word = 4;
  static Packed pack(int code, int offset) { return static_cast<Packed>(code - offset); }
  static MicroKernel kernel(const Isa& isa, bool) { return isa.quads; }
};

struct SaturatingQuads : Quads {
  static MicroKernel kernel(const Isa& isa, bool) { return isa.saturating_quads; }
};

// Where word (step, column) of a packed right operand lies, counted in words.
inline int64_t panel_offset(int step, int column, int depth, int columns, int lanes) {
  const int first = column - column % (2 * lanes);
  const int width = columns - first > lanes ? 2 * lanes : lanes;
  return int64_t{first} * depth + int64_t{step} * width + (column - first);
}

}  // namespace tiny::detail::tiled
