/* Flash: 1400 bytes. */
#include "runs.h"

/* Weights of BITS bits, in tiles of four filters by four inputs. Byte i of each word is for input
 * i. Narrow weights share those bytes, with the first filter's in the lowest bits:
 *
 *   8 bits   a0 a1 a2 a3 | b0 b1 b2 b3 | c0 c1 c2 c3 | d0 d1 d2 d3
 *   4 bits   ba0 ba1 ba2 ba3 | dc0 dc1 dc2 dc3
 *   2 bits   dcba0 dcba1 dcba2 dcba3
 *
 * The letters are filters. A tile of fewer than four filters has only the words that it needs. */
#ifndef HELIUM
#ifdef __ARM_FEATURE_SIMD32
/* `even` holds inputs 0 and 2 in its 16-bit halves, and `odd` holds inputs 1 and 3. */
INLINED uint32_t add_four_BITS(uint32_t sum, uint32_t even, uint32_t odd, uint32_t word,
                               int filter) {
  if (BITS < 8) word >>= filter * BITS & 7;
  const uint32_t mask = ((1 << BITS) - 1) * 0x10001u;
  sum = smlad(even, word & mask, sum);
  return smlad(odd, BITS < 8 ? word >> 8 & mask : odd_bytes(word), sum);
}

/* Multiplies four inputs by one tile, and adds the products to the sums of four filters. Returns
 * the next tile. */
INLINED const uint8_t *add_tile_BITS(uint32_t *sums, const uint8_t *x, const uint8_t *tile) {
  const uint32_t codes = word_at(x), even = codes & 0x00ff00ff, odd = odd_bytes(codes);
  uint32_t one, other;
  if (BITS > 2) {
    take_words(one, other, tile);
  } else {
    one = other = word_at(tile);
    tile += 4;
  }
  sums[0] = add_four_BITS(sums[0], even, odd, one, 0);
  sums[1] = add_four_BITS(sums[1], even, odd, BITS == 8 ? other : one, 1);
  if (BITS == 8) take_words(one, other, tile);
  sums[2] = add_four_BITS(sums[2], even, odd, BITS == 8 ? one : other, 2);
  sums[3] = add_four_BITS(sums[3], even, odd, other, 3);
  return tile;
}

INLINED uint32_t add_filter_BITS(uint32_t sum, const uint8_t *x, const uint8_t *tile, int filter) {
  const uint32_t codes = word_at(x), word = word_at(tile + filter * BITS / 8 * 4);
  return add_four_BITS(sum, codes & 0x00ff00ff, odd_bytes(codes), word, filter);
}
#else
INLINED unsigned weight_BITS(const uint8_t *bytes, int filter) {
  const unsigned byte = BYTE_AT(bytes + filter * BITS / 8 * 4);
  return BITS < 8 ? byte >> (filter * BITS & 7) & ((1 << BITS) - 1) : byte;
}

INLINED uint32_t add_filter_BITS(uint32_t sum, const uint8_t *x, const uint8_t *tile, int filter) {
  sum += x[0] * weight_BITS(tile, filter);
  sum += x[1] * weight_BITS(tile + 1, filter);
  sum += x[2] * weight_BITS(tile + 2, filter);
  return sum + x[3] * weight_BITS(tile + 3, filter);
}

INLINED const uint8_t *add_tile_BITS(uint32_t *sums, const uint8_t *x, const uint8_t *tile) {
  sums[0] = add_filter_BITS(sums[0], x, tile, 0);
  sums[1] = add_filter_BITS(sums[1], x, tile, 1);
  sums[2] = add_filter_BITS(sums[2], x, tile, 2);
  sums[3] = add_filter_BITS(sums[3], x, tile, 3);
  return tile + 2 * BITS;
}
#endif

/* For four filters, sums the products of codes and weights, without subtracting zero points.
 * Returns the tiles of the next four filters. */
HOT_LOOP const uint8_t *sum_four_BITS(uint32_t *result, const struct run *run,
                                      const struct run *end, const uint8_t *tile) {
  uint32_t sums[4] = {0, 0, 0, 0};
  do {
    const uint8_t *x = run->first, *const stop = run->end;
    do {
      tile = add_tile_BITS(sums, x, tile);
    } while ((x += 4) != stop);
  } while (++run != end);
  result[0] = sums[0];
  result[1] = sums[1];
  result[2] = sums[2];
  result[3] = sums[3];
  return tile;
}

/* If the number of filters is not a multiple of four, `left` filters remain. This computes the sum
 * for one of them. */
INLINED uint32_t sum_one_BITS(const struct run *run, const struct run *end, const uint8_t *tile,
                              int filter, int left) {
  uint32_t sum = 0;
  do {
    const uint8_t *x = run->first, *const stop = run->end;
    do {
      sum = add_filter_BITS(sum, x, tile, filter);
      tile += (left * BITS + 7) / 8 * 4;
    } while ((x += 4) != stop);
  } while (++run != end);
  return sum;
}

static void filters_BITS(const struct product *p, int32_t group, struct run *runs,
                         const struct run *end, int32_t pixels, uint8_t *out) {
  const uint8_t *const tiles = p->weights + group * p->group_bytes;
  const struct filter *const filters = p->filters + group * p->out.channels;
  const int left = (int)(p->out.channels & 3);
  const struct filter *const fours_end = filters + (p->out.channels - left);
  const struct grid grid = p->grid;
  const int32_t step = p->out.channel_step, stride = p->window.stride.x * p->in.column_step;
  out += group * p->out.channels * step;
  for (;; out += p->out.column_step) {
    const uint32_t total = total_of(runs, end);
    const uint8_t *tile = tiles;
    uint8_t *code = out;
    for (const struct filter *f = filters; f != fours_end; f += 4, code += 4 * step) {
      uint32_t sums[4];
      tile = sum_four_BITS(sums, runs, end, tile);
      code[0] = code_of_sum(sums[0], total, f, grid);
      code[step] = code_of_sum(sums[1], total, f + 1, grid);
      code[2 * step] = code_of_sum(sums[2], total, f + 2, grid);
      code[3 * step] = code_of_sum(sums[3], total, f + 3, grid);
    }
    for (int i = 0; i < left; ++i) {
      code[i * step] =
          code_of_sum(sum_one_BITS(runs, end, tile, i, left), total, fours_end + i, grid);
    }
    if (--pixels == 0) return;
    for (struct run *run = runs; run != end; ++run) {
      run->first += stride;
      run->end += stride;
    }
  }
}
#endif
