// What an instruction set provides. machine.cpp chooses one, and is the only place that does.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../quantize/clip_mask.h"

namespace tiny::detail {

// What turns sums into codes, as in reference::requantize. Every shift is 33 or more. The arrays
// have an entry for each channel, and go on repeating for at least 65 more entries.
struct Requantization {
  const int32_t *bias, *multiplier, *shift;
  Clamp clamp;
  bool rounds_twice;
  uint8_t* codes;

  // The same for the outputs from `first` on, of which the first is in this channel.
  Requantization from(int64_t first, int channel) const {
    return {bias + channel, multiplier + channel, shift + channel,
            clamp,          rounds_twice,         codes + first};
  }
};

// One call of a micro-kernel: a matrix product whose left operand is read in place.
//
//   c[row][column] (+)= sum over step of  word(a + rows[row] + steps[step]) . b[step][column]
//
// A word is four bytes: one float, two int16 or four 8-bit codes. "." is the dot product of two
// words. In a convolution, `rows` points at the windows and `steps` walks through one window. For
// the weight gradient, the two tables are exchanged. All offsets are in bytes.
//
// b is packed in panels two vectors wide (the last may be one), so that it is read straight
// through:
//
//   panel 0: step 0: [column 0 .. 15]  step 1: [column 0 .. 15] ...  `panel_depth` steps
//   panel 1: step 0: [column 16 .. 31] ...
struct Tile {
  const std::byte* a = nullptr;
  const int32_t* rows = nullptr;
  int row_count = 0;
  const int32_t* steps = nullptr;
  int first_step = 0, end_step = 0;
  const std::byte* b = nullptr;
  int panel_depth = 0;
  int columns = 0;  // a multiple of Isa::lanes
  std::byte* c = nullptr;
  const int32_t* c_rows = nullptr;
  bool add = false;
  // Four codes in a word leave no room to subtract their zero point first, so each sum starts from
  // -zero_point * (the sum of its column of b).
  const int32_t* column_sums = nullptr;
  int32_t zero_point = 0;
  // If this is set, the sums never leave the registers. Each is requantized there, and its code
  // goes to codes[c_rows[row] / 4 + column]. Only where Isa::requantizes_tiles.
  const Requantization* requantization = nullptr;
};

using MicroKernel = void (*)(const Tile&);

// Some rows of a depthwise convolution's outputs, with the channels innermost. tiled/depthwise.cpp
// lays the weights out. In each row,
//
//   sums[i] = sum over tap of
//             (codes[start(i) + taps[tap]] - zero_point) * weight(i % period, tap)
//   start(i) = i / period * codes_step + i % period
//
// The kernel works on whole vectors of codes, so it reads codes and writes sums up to a vector past
// their end.
struct DepthwiseBand {
  const uint8_t* codes;
  int codes_step, row_step;
  const int32_t* taps;
  int words;  // of taps
  const std::byte* weights;
  const int32_t* weight_sums;
  int32_t zero_point;
  int channels, period, count, rows;  // `count` outputs make a row
  int32_t* sums;
  const Requantization* requantization;  // if this is set, the kernel writes codes and no sums
};

// reference::requantize for int32 sums and shifts of 33 or more.
inline constexpr int least_tuned_shift = 33;
using RequantizeKernel = void (*)(const int32_t* sums, const int32_t* bias,
                                  const int32_t* multiplier, const int32_t* shift, Clamp clamp,
                                  uint8_t* codes, uint8_t* mask, int count);

// What the compiler may use in the plain loops of vectorized.h.
enum class Loops { baseline, avx2, avx512 };

struct Isa {
  const char* name;
  Loops loops = Loops::baseline;
  int lanes = 0;  // words in a vector; 0 means "use the reference kernels"
  MicroKernel floats = nullptr;
  MicroKernel pairs = nullptr;
  MicroKernel quads = nullptr;             // optional; b holds int8
  bool signed_quads = false;               // whether a holds int8 too, and not uint8
  MicroKernel saturating_quads = nullptr;  // optional; see tiled/saturating_pairs.h
  // For depthwise layers: each column reads a word of its own, at a + ... + 4 * column.
  MicroKernel lanewise_floats = nullptr;
  MicroKernel lanewise_pairs = nullptr;
  // Optional: for their forward pass on codes.
  void (*depthwise_pairs)(const DepthwiseBand&) = nullptr;
  void (*depthwise_quads)(const DepthwiseBand&) = nullptr;
  // For sparse gradients: each row reads a vector of words, and b has just one word for each step.
  MicroKernel sparse_pairs = nullptr;
  RequantizeKernel requantize = nullptr;        // optional
  RequantizeKernel requantize_twice = nullptr;  // likewise, for frozen models: it writes no mask
  bool requantizes_tiles = false;               // see Tile::requantization
  // Optional: result[i] = table[codes[i]]. `result` may be `codes`.
  void (*look_up)(const uint8_t* table, const uint8_t* codes, int64_t count,
                  uint8_t* result) = nullptr;

  bool is_reference() const { return lanes == 0; }
};

const Isa& current_isa();

// The tuned kernel if the instruction set has one for these shifts, and otherwise the reference.
RequantizeKernel requantize_kernel(const Isa& isa, bool rounds_twice, int least_shift);

// Chooses an instruction set that machine.cpp does not list. Tests use this for emulated ones.
void use_isa(const Isa& isa);

}  // namespace tiny::detail
