#pragma once
/* Flash: 180 bytes. */
#include "../rescale.h"
#include "../windows.h"
#include "rescale.h"

/* The constants of one filter. Each filter computes one output channel. */
struct filter {
  int32_t bias, multiplier;
  uint8_t shift, weight_zero_point;
};

/* A layer with weights, written as a convolution. `in` and `out` count the channels of only one
 * group. The weights are unsigned, and are stored in the order in which the routine reads them. */
struct product {
  struct shape in, out;
  struct window window;
  int32_t groups, group_bytes;
  uint8_t in_zero_point;
  struct grid grid;
  const uint8_t *weights;
  const struct filter *filters;
  uint8_t rounds_twice; /* whether the shifts above 31 are marked with TWICE */
};

APART uint8_t any_code(int32_t sum, const struct filter *f, const struct grid *grid) {
  return to_code(sum, f->multiplier, f->shift, grid);
}

/* Converts a filter's sum to an output code. LEAST_SHIFT and HAS_NARROW_GRIDS are constants of the
 * whole model, so the compiler removes the branches that this model does not need. */
INLINED uint8_t filter_code(int32_t sum, const struct filter *f, struct grid grid) {
  if (LEAST_SHIFT <= 32) return any_code(sum, f, &grid);
  const int32_t low = HAS_NARROW_GRIDS ? grid.min_code : 0,
                high = HAS_NARROW_GRIDS ? grid.max_code : 255;
  int32_t code = rescaled(sum, f->multiplier, f->shift, grid.zero_point);
  if (code < low) code = low;
  if (code > high) code = high;
  return (uint8_t)code;
}
