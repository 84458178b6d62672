#pragma once
/* Flash: 200 bytes. */
#include "grid.h"

/* Converts a sum to an output code: zero_point + sum * multiplier / 2^shift, rounded and clamped.
 * Halves are rounded up. */
static uint8_t to_code(int64_t sum, int32_t multiplier, int shift, const struct grid *grid) {
  const int64_t scaled = sum * multiplier + ((int64_t)1 << (shift - 1));
  const int64_t code = grid->zero_point + SHIFTED(scaled, shift);
  return CLAMPED(code, *grid);
}
