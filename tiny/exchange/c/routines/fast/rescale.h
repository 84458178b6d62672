#pragma once
/* Flash: 60 bytes. */
#include "../rescale.h"
#include "machine.h"

/* The upper 32 bits of sum * multiplier + more * 2^16. */
INLINED int32_t upper_word(int32_t sum, int32_t multiplier, int32_t more) {
#if defined(__AVR__) || (defined(__thumb__) && !defined(__thumb2__))
  /* These processors have no 64-bit product, so it is built from four products of 16 x 16 bits. */
  const int32_t sum_high = SHIFTED(sum, 16), high = multiplier >> 16;
  const int32_t sum_low = sum & 0xffff, low = multiplier & 0xffff;
  const int32_t one = sum_high * low + (int32_t)((uint32_t)sum_low * (uint32_t)low >> 16);
  const int32_t other = sum_low * high + (one & 0xffff) + more;
  return sum_high * high + SHIFTED(one, 16) + SHIFTED(other, 16);
#else
  const int64_t product = (int64_t)sum * multiplier + more * 65536;
  return (int32_t)SHIFTED(product, 32);
#endif
}

/* zero_point + sum * multiplier / 2^shift, rounded. The shift is greater than 32, so the lower 32
 * bits of the product cannot change the result. */
INLINED int32_t rescaled(int32_t sum, int32_t multiplier, int shift, int32_t zero_point) {
#ifdef TWICE
  const int32_t upper = upper_word(sum, multiplier, shift < TWICE ? 0 : sum < 0 ? -16384 : 16384);
  shift &= TWICE - 1;
#else
  const int32_t upper = upper_word(sum, multiplier, 0);
#endif
  const int32_t halves = SHIFTED(upper, shift - 33) + (2 * zero_point + 1);
  return SHIFTED(halves, 1);
}

INLINED uint8_t quick_code(int32_t sum, int32_t multiplier, int shift, const struct grid *grid) {
  if ((shift & 63) <= 32) return to_code(sum, multiplier, shift, grid);
  const int32_t code = rescaled(sum, multiplier, shift, grid->zero_point);
  return CLAMPED(code, *grid);
}

#undef to_code
#define to_code quick_code
