#pragma once
/* Flash: 200 bytes. */
#include "rescale.h"

/* This model is from TensorFlow Lite, which rounds twice when it rescales. Rounding once gives the
 * same result if 2^30 is first added to the product, or subtracted if the sum is negative. A shift
 * that needs this is marked by adding TWICE to it. */
#define TWICE 64

static int64_t multiplied(int64_t sum, int32_t multiplier, int shift) {
  const int32_t term = (int32_t)1 << 30;
  return sum * multiplier + (shift < TWICE ? 0 : sum < 0 ? -term : term);
}

#define to_code(sum, multiplier, shift, grid) \
  to_code(multiplied(sum, multiplier, shift), 1, (shift) % TWICE, grid)
