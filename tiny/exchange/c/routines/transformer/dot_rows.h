#pragma once
/* Flash: 200 bytes. */
#include "../fast/machine.h"

/* Both products of attention multiply a vector of factors by rows of codes. The codes are stored in
 * tiles of four rows by four columns, so that they are read in one pass:
 *
 *   a0 a2 a1 a3  b0 b2 b1 b3  c0 c2 c1 c3  d0 d2 d1 d3 | a4 a6 a5 a7  b4 ...
 *
 * The middle columns are swapped, because SMLAD takes the even bytes of a word together, and then
 * the odd bytes. A code's index is the sum of these two macros. `width` is a multiple of four. */
#define ROW_IN_TILES(row, width) (((row) & ~3) * (width) + ((row)&3) * 4)
#define COLUMN_IN_TILES(column) (((column) & ~3) * 4 + ((column)&1) * 2 + ((column) >> 1 & 1))

#define IN_FOURS(count) (((count) + 3) & ~3)

/* Adds the products of four factors and one row of a tile to a sum. */
#ifdef __ARM_FEATURE_SIMD32
INLINED int32_t add_tile_row(int32_t sum, const int16_t *factors, const uint8_t *codes) {
  const uint32_t low = word_at((const uint8_t *)factors), word = word_at(codes);
  const uint32_t high = word_at((const uint8_t *)(factors + 2));
  return (int32_t)smlad(high, odd_bytes(word), smlad(low, word & 0x00ff00ff, (uint32_t)sum));
}
#else
INLINED int32_t add_tile_row(int32_t sum, const int16_t *factors, const uint8_t *codes) {
  return sum + (int32_t)factors[0] * codes[0] + (int32_t)factors[1] * codes[2] +
         (int32_t)factors[2] * codes[1] + (int32_t)factors[3] * codes[3];
}
#endif

/* Writes one sum for each of the first `rows` rows, and up to three more. It uses the first
 * `columns` codes of each row. Every sum is under 2^29. */
APART void dot_rows(int16_t *factors, int32_t columns, const uint8_t *tile, int32_t width,
                    int32_t rows, int32_t *sums) {
  for (; columns & 3; ++columns) factors[columns] = 0;
  const int16_t *const last = factors + columns;
  const int32_t unused = 4 * (width - columns);
  for (const int32_t *const end = sums + rows; sums < end; sums += 4, tile += unused) {
    int32_t a = 0, b = 0, c = 0, d = 0;
    const int16_t *four = factors;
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
