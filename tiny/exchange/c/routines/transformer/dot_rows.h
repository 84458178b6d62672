#pragma once
/* Flash: 200 bytes. */
#include "../fast/machine.h"

/* Both products of attention multiply a vector of factors by rows of codes. The codes are stored in
 * tiles of four rows by four columns, so that they are read in one pass. This is the index of a
 * code, if a row has room for `width` codes:
 *
 *   a0 a1 a2 a3  b0 b1 b2 b3  c0 c1 c2 c3  d0 d1 d2 d3 | a4 a5 a6 a7  b4 ... */
#define IN_TILES(row, column, width) \
  (((row) & ~3) * (width) + ((row)&3) * 4 + ((column) & ~3) * 4 + ((column)&3))

#define IN_FOURS(count) (((count) + 3) & ~3)

/* Adds the products of four factors and one row of a tile to a sum. */
#ifdef __ARM_FEATURE_SIMD32
INLINED int32_t add_tile_row(int32_t sum, const int16_t *factors, const uint8_t *codes) {
  const uint32_t low = word_at((const uint8_t *)factors), word = word_at(codes);
  const uint32_t high = word_at((const uint8_t *)(factors + 2));
  sum = __smlad((int32_t)low, (int32_t)(word & 0x00ff00ff), sum);
  return __smlad((int32_t)high, (int32_t)odd_bytes(word), sum);
}
#else
INLINED int32_t add_tile_row(int32_t sum, const int16_t *factors, const uint8_t *codes) {
  return sum + (int32_t)factors[0] * codes[0] + (int32_t)factors[2] * codes[1] +
         (int32_t)factors[1] * codes[2] + (int32_t)factors[3] * codes[3];
}
#endif

/* SMLAD multiplies two pairs at once, and the even and the odd codes of a word are easy to make
 * into pairs. So the middle two of every four factors are swapped. Missing factors become 0. */
static void arrange_factors(int16_t *factors, int32_t count) {
  for (int32_t i = count; i & 3; ++i) factors[i] = 0;
  for (const int16_t *const end = factors + count; factors < end; factors += 4) {
    const int16_t second = factors[1];
    factors[1] = factors[2];
    factors[2] = second;
  }
}

/* Writes one sum for each of the first `rows` rows, and up to three more. It uses the first
 * `columns` codes of each row, and changes the order of the factors. Every sum is under 2^29. */
APART void dot_rows(int16_t *factors, int32_t columns, const uint8_t *tiles, int32_t width,
                    int32_t rows, int32_t *sums) {
  arrange_factors(factors, columns);
  const int16_t *const last = factors + IN_FOURS(columns);
  for (const int32_t *const end = sums + rows; sums < end; sums += 4, tiles += 4 * width) {
    int32_t a = 0, b = 0, c = 0, d = 0;
    const int16_t *four = factors;
    const uint8_t *tile = tiles;
    do {
      a = add_tile_row(a, four, tile);
      b = add_tile_row(b, four, tile + 4);
      c = add_tile_row(c, four, tile + 8);
      d = add_tile_row(d, four, tile + 12);
      tile += 16;
    } while ((four += 4) != last);
    sums[0] = a;
    sums[1] = b;
    sums[2] = c;
    sums[3] = d;
  }
}
