/* Flash: 700 bytes. */
#include "../fast/machine.h"
#include "grouped.h"

/* narrow_word returns the sum of (code - zero point) * narrow code, for the weights in one word. */
#ifdef __ARM_FEATURE_SIMD32
/* Adds the products of four inputs and the narrow codes at `place` in the word's four bytes. Each
 * narrow code is moved to the top of a 16-bit half, which gives it its sign. */
INLINED uint32_t add_place_BITS(uint32_t sum, const uint8_t *x, uint32_t word, int place,
                                uint32_t minus_zero) {
  const uint32_t tops = (0xffff0000u >> BITS & 0xffff) * 0x10001u, codes = word_at(x + 4 * place);
  const int up = 8 - BITS * (place + 1);
  sum = smlad(uxtab16(minus_zero, codes), word << (up + 8) & tops, sum);
  return smlad(uxtab16(minus_zero, codes >> 8), word << up & tops, sum);
}

INLINED int32_t narrow_word_BITS(const uint8_t *x, const uint8_t *bytes, int32_t zero_point) {
  const uint32_t minus_zero = ((0u - (uint32_t)zero_point) & 0xffff) * 0x10001u;
  const uint32_t word = word_at(bytes);
  uint32_t sum = add_place_BITS(0, x, word, 0, minus_zero);
  sum = add_place_BITS(sum, x, word, 1, minus_zero);
#if BITS == 2
  sum = add_place_BITS(sum, x, word, 2, minus_zero);
  sum = add_place_BITS(sum, x, word, 3, minus_zero);
#endif
  return SHIFTED((int32_t)sum, 16 - BITS); /* codes at the top of a half are that much too large */
}
#else
INLINED int32_t narrow_word_BITS(const uint8_t *x, const uint8_t *bytes, int32_t zero_point) {
  int sum = 0; /* at most 8 * 255 * 7, which fits 16 bits */
  for (int i = 0; i < 4; ++i) {
    const unsigned byte = BYTE_AT(bytes + i);
    sum += (x[i] - (int)zero_point) * NARROW_CODE(byte, 0, BITS);
    sum += (x[i + 4] - (int)zero_point) * NARROW_CODE(byte, 1, BITS);
    if (BITS > 2) continue;
    sum += (x[i + 8] - (int)zero_point) * NARROW_CODE(byte, 2, 2);
    sum += (x[i + 12] - (int)zero_point) * NARROW_CODE(byte, 3, 2);
  }
  return sum;
}
#endif

/* One filter's sum. Each turn takes one word of weights, or the last few weights of a group. */
APART accumulator grouped_sum_BITS(const struct grouped *p, const uint8_t *x,
                                   const uint8_t *bytes) {
  const int32_t in_byte = 8 / BITS, in_word = 4 * in_byte, zero_point = p->in_zero_point;
  accumulator sum = 0;
  int32_t later = p->filter_size, left = 0; /* the weights after this group, and in it */
  int32_t factor = 0, next_factor = 0;
  for (;;) {
    if (left >= in_word) {
      sum += factor * narrow_word_BITS(x, bytes, zero_point);
      x += in_word;
      bytes += 4;
      left -= in_word;
    } else if (left > 0) {
      unsigned byte = BYTE_AT(bytes++);
      for (int place = 0; place < in_byte && left > 0; ++place, --left, byte >>= BITS) {
        sum += factor * (*x++ - zero_point) * NARROW_CODE(byte, 0, BITS);
      }
    } else if (later > 0) {
      left = later < p->group_size ? later : p->group_size;
      later -= left;
      factor = next_factor; /* it is 0 if a new pair of groups begins */
      next_factor = 0;
      if (factor > 0) continue;
      const int32_t pair = BYTE_AT(bytes++);
      factor = (pair & 15) + 1;
      next_factor = (pair >> 4) + 1;
    } else {
      return sum;
    }
  }
}

static void grouped_pixel_BITS(const struct grouped *p, int32_t part, const uint8_t *x,
                               uint8_t *out) {
  for (int32_t o = part * p->out.channels; o < (part + 1) * p->out.channels; ++o) {
    FETCH(struct grouped_filter, f, &p->filters[o]);
    const accumulator sum = f->bias + grouped_sum_BITS(p, x, p->weights + o * p->row_bytes);
    out[o * p->out.channel_step] = to_code(sum, f->multiplier, f->shift, &p->grid);
  }
}
