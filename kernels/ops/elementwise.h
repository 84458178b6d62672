// Passes over a whole batch that treat each value alone, vectorized and in parallel.
#pragma once

#include <array>
#include <span>

#include "../quantize/clip_mask.h"
#include "../quantize/extremes.h"
#include "../runtime/parallel.h"

namespace tiny::detail {

// Merges the Extremes that find_in(first, count) finds in each piece.
template <class Find>
Range range_over_pieces(int64_t count, const Find& find_in) {
  std::array<Extremes, Pieces::most> found;
  Pieces(count).run([&](int64_t at, int64_t n, int piece) { found[piece] = find_in(at, n); });
  for (const Extremes one : found) found[0].merge(one);
  return found[0].range();
}

// The range of the values and 0. It is not checked, so either end may be NaN or infinite.
Range find_range(const float* values, int64_t count);

void to_codes(const float* values, int64_t count, const Quantization& grid, uint8_t* codes,
              uint8_t* mask = nullptr);
void to_reals(const uint8_t* codes, int64_t count, const Quantization& grid, float* values);

// "Fake quantization": replaces each value with the one that its code stands for. `mask`, which may
// be null, is cleared for the values that were clipped.
void round_to_grid(float* values, int64_t count, const Quantization& grid, uint8_t* mask);

// A ReLU on floats: clips values to `bounds`, writes `mask` (which may be null), and returns the
// range that the values had before.
Range clip(float* values, int64_t count, Range bounds, uint8_t* mask);

void apply_clip_mask(float* gradient, int64_t count, const uint8_t* mask);
// The same, and then copies the gradient to each target that is neither null nor the gradient
// itself.
void copy_gradient(float* gradient, int64_t count, const uint8_t* mask,
                   std::span<float* const> targets);

void add_to(float* totals, const float* values, int64_t count);

// For each input code, the output code.
using Table = std::array<uint8_t, 256>;
void look_up(const Table& table, const uint8_t* codes, int64_t count, uint8_t* result);
// The same, on the calling thread only.
void look_up_run(const Table& table, const uint8_t* codes, int64_t count, uint8_t* result);

}  // namespace tiny::detail
