#pragma once
#include "product.h"

/* A run is a stretch of input codes in memory, whose length is a multiple of four. One output pixel
 * reads a list of runs. A run may end in extra codes, to reach that length. Their weights have the
 * real value 0, so they do not change the sum. */
struct run {
  const uint8_t *first, *end;
};

/* Computes the output codes of one group's filters, for `pixels` neighbouring pixels in a row.
 * There must be at least one run. The runs are moved along from each pixel to the next. There is
 * one such function for each bit width of the weights. */
typedef void filter_bank(const struct product *p, int32_t group, struct run *runs,
                         const struct run *end, int32_t pixels, uint8_t *out);

INLINED uint32_t total_of(const struct run *run, const struct run *end) {
  uint32_t total = 0;
  do {
    const uint8_t *x = run->first, *const stop = run->end;
    do {
#ifdef __ARM_FEATURE_SIMD32
      total = usada8(word_at(x), 0, total);
#else
      total += (unsigned)(x[0] + x[1] + x[2] + x[3]);
#endif
    } while ((x += 4) != stop);
  } while (++run != end);
  return total;
}

/* sum (x - x_zero)(w - w_zero) = sum xw - w_zero * sum x + a constant. `total` is sum x, and the
 * constant is already in the bias. The terms may overflow and wrap around, but the result is right,
 * because it fits in 32 bits. */
INLINED uint8_t code_of_sum(uint32_t sum, uint32_t total, const struct filter *stored,
                            struct grid grid) {
  FETCH(struct filter, f, stored);
  return filter_code((int32_t)(sum - f->weight_zero_point * total + (uint32_t)f->bias), f, grid);
}
