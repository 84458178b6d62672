#include "elementwise.h"

#include "../runtime/per_channel.h"

namespace tiny::detail {
namespace {

void codes_and_mask_loop(const float* __restrict values, int64_t count, Quantization grid,
                         uint8_t* __restrict codes, uint8_t* __restrict mask) {
  for (int64_t i = 0; i < count; ++i) {
    const int unclamped = unclamped_code(values[i], grid);
    codes[i] = static_cast<uint8_t>(saturate(unclamped, grid.min_code, grid.max_code));
    mask[i] = codes[i] == unclamped;
  }
}

void to_reals_loop(const uint8_t* __restrict codes, int64_t count, Quantization grid,
                   float* __restrict values) {
  for (int64_t i = 0; i < count; ++i) values[i] = grid.real(codes[i]);
}

void round_loop(float* __restrict values, int64_t count, Quantization grid,
                uint8_t* __restrict mask) {
  for (int64_t i = 0; i < count; ++i) {
    const int unclamped = unclamped_code(values[i], grid);
    const int code = saturate(unclamped, grid.min_code, grid.max_code);
    values[i] = grid.real(code);
    if (mask) mask[i] &= code == unclamped;
  }
}

Extremes clip_loop(float* __restrict values, int64_t count, Range bounds,
                   uint8_t* __restrict mask) {
  Extremes extremes;
  for (int64_t i = 0; i < count; ++i) {
    const float value = values[i];
    extremes.add(value);
    values[i] = clipped(value, bounds);
    if (mask) mask[i] = (value > bounds.min) & (value < bounds.max);
  }
  return extremes;
}

void mask_loop(float* __restrict gradient, int64_t count, const uint8_t* __restrict mask) {
  for (int64_t i = 0; i < count; ++i) {
    const float value = gradient[i];
    gradient[i] = mask[i] ? value : 0;
  }
}

void add_loop(float* __restrict totals, const float* __restrict values, int64_t count) {
  for (int64_t i = 0; i < count; ++i) totals[i] += values[i];
}

}  // namespace

Range find_range(const float* values, int64_t count) {
  return range_over_pieces(
      count, [&](int64_t at, int64_t n) { return vectorized<extremes_loop>(values + at, n); });
}

void to_codes(const float* values, int64_t count, const Quantization& grid, uint8_t* codes,
              uint8_t* mask) {
  Pieces(count).run([&](int64_t at, int64_t n, int) {
    mask ? vectorized<codes_and_mask_loop>(values + at, n, grid, codes + at, mask + at)
         : vectorized<to_codes_loop>(values + at, n, grid, codes + at);
  });
}

void to_reals(const uint8_t* codes, int64_t count, const Quantization& grid, float* values) {
  Pieces(count).run([&](int64_t at, int64_t n, int) {
    vectorized<to_reals_loop>(codes + at, n, grid, values + at);
  });
}

void round_to_grid(float* values, int64_t count, const Quantization& grid, uint8_t* mask) {
  Pieces(count).run([&](int64_t at, int64_t n, int) {
    vectorized<round_loop>(values + at, n, grid, offset(mask, at));
  });
}

Range clip(float* values, int64_t count, Range bounds, uint8_t* mask) {
  return range_over_pieces(count, [&](int64_t at, int64_t n) {
    return vectorized<clip_loop>(values + at, n, bounds, offset(mask, at));
  });
}

void apply_clip_mask(float* gradient, int64_t count, const uint8_t* mask) {
  if (!mask) return;
  Pieces(count).run(
      [&](int64_t at, int64_t n, int) { vectorized<mask_loop>(gradient + at, n, mask + at); });
}

void copy_gradient(float* gradient, int64_t count, const uint8_t* mask,
                   std::span<float* const> targets) {
  Pieces(count).run([&](int64_t first, int64_t length, int) {
    for_periods(first, length, 256, [&](int64_t at, int n) {  // the copy then reads from the cache
      if (mask) vectorized<mask_loop>(gradient + at, n, mask + at);
      for (float* target : targets) {
        if (target && target != gradient) std::copy_n(gradient + at, n, target + at);
      }
    });
  });
}

void add_to(float* totals, const float* values, int64_t count) {
  Pieces(count).run(
      [&](int64_t at, int64_t n, int) { vectorized<add_loop>(totals + at, values + at, n); });
}

void look_up_run(const Table& table, const uint8_t* codes, int64_t count, uint8_t* result) {
  if (const auto tuned = current_isa().look_up) return tuned(table.data(), codes, count, result);
  std::transform(codes, codes + count, result,
                 [entries = table.data()](uint8_t code) { return entries[code]; });
}

void look_up(const Table& table, const uint8_t* codes, int64_t count, uint8_t* result) {
  Pieces(count).run([&](int64_t first, int64_t length, int) {
    look_up_run(table, codes + first, length, result + first);
  });
}

}  // namespace tiny::detail
