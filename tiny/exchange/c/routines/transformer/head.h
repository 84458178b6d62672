#pragma once
/* Flash: 1700 bytes. */
#include "../rescale.h"
#include "dot_rows.h"
#include "steps.h"

/* Rotary positions turn each pair of channels. This is one angle's cosine and sine, times 2^14. */
struct turn {
  int16_t cosine, sine;
};

/* The queries, the keys or the values. */
struct head_input {
  struct strides strides;
  uint8_t zero_point, turn_shift;
  struct grid turned; /* the grid after the turn; without rotary positions, the input's own */
};

struct attention {
  int32_t steps, heads, key_heads, size; /* `size` is the number of channels in a head */
  struct head_input queries, keys, values;
  struct strides out;
  uint32_t score_multiplier; /* a unit of a score is this / 2^23 entries of `weights` */
  int32_t farthest;          /* a score this far below the largest has a weight of 0 */
  int32_t multiplier;
  uint8_t shift, is_causal;
  struct grid grid;
  const uint8_t *weights;   /* 255 * exp(-entry / 40), for 512 entries */
  const struct turn *turns; /* size / 2 for each step, or 0 */
};

/* Room for one vector of factors and its sums. Each list has IN_FOURS(steps) or IN_FOURS(size)
 * places, whichever is more. */
struct head_room {
  int16_t *factors;
  int32_t *sums;
};

/* A head's cache has its keys, with a row for each step. Then it has its values, with a row for
 * each channel. This is the size of each half. */
#define HALF_CACHE(a) (IN_FOURS((a)->steps) * IN_FOURS((a)->size))

INLINED int16_t within(int32_t value, int32_t low, int32_t high) {
  return (int16_t)(value < low ? low : value > high ? high : value);
}

/* Reads one head's codes at one step, subtracts their zero point, and turns them. */
static void load_head(const struct attention *a, const struct head_input *input, int32_t step,
                      const uint8_t *codes, int16_t *centred) {
  const int32_t size = a->size, stride = input->strides.channel, zero_point = input->zero_point;
  if (!a->turns) {
    for (int32_t d = 0; d < size; ++d) centred[d] = (int16_t)(codes[d * stride] - zero_point);
    return;
  }
  const int shift = input->turn_shift;
  const int32_t half = (int32_t)1 << (shift - 1);
  const int32_t low = input->turned.min_code - input->turned.zero_point;
  const int32_t high = input->turned.max_code - input->turned.zero_point;
  const struct turn *turns = a->turns + step * (size / 2);
  for (int32_t d = 0; d < size; d += 2) {
    FETCH(struct turn, turn, turns++);
    const int32_t x = codes[d * stride] - zero_point, y = codes[(d + 1) * stride] - zero_point;
    const int32_t fine_x = x * turn->cosine - y * turn->sine + half;
    const int32_t fine_y = x * turn->sine + y * turn->cosine + half;
    centred[d] = within(SHIFTED(fine_x, shift), low, high);
    centred[d + 1] = within(SHIFTED(fine_y, shift), low, high);
  }
}

/* Puts one step's key and value into a head's cache. The key keeps a zero point. That adds the same
 * number to all scores of a query, and so changes no weight. */
static void remember(const struct attention *a, int32_t step, const uint8_t *key,
                     const uint8_t *value, uint8_t *cache, struct head_room room) {
  const int32_t size = a->size, width = IN_FOURS(a->steps), stride = a->values.strides.channel;
  const int32_t zero_point = a->keys.turned.zero_point;
  uint8_t *const row = cache + ROW_IN_TILES(step, IN_FOURS(size));
  uint8_t *const column = cache + HALF_CACHE(a) + COLUMN_IN_TILES(step);
  load_head(a, &a->keys, step, key, room.factors);
  for (int32_t d = 0; d < size; ++d) {
    row[COLUMN_IN_TILES(d)] = (uint8_t)(room.factors[d] + zero_point);
    column[ROW_IN_TILES(d, width)] = value[d * stride];
  }
}

/* The softmax, without its division. The largest score gets the weight 255. Returns the sum of the
 * weights. */
APART int32_t weigh_scores(const struct attention *a, const int32_t *scores, int32_t count,
                           int16_t *weights) {
  int32_t largest = scores[0], total = 0;
  for (int32_t j = 0; j < count; ++j) largest = scores[j] > largest ? scores[j] : largest;
  /* The entry is (largest - score) * multiplier / 2^23, rounded. The two terms of that difference
   * may wrap around, but the difference itself fits in 32 bits. So the entry is under 512. */
  const int32_t lowest = largest - a->farthest;
  const uint32_t multiplier = a->score_multiplier;
  const uint32_t start = (uint32_t)largest * multiplier + 0x400000;
  const uint8_t *const table = a->weights;
  for (const int32_t *const end = scores + count; scores != end; ++scores) {
    const int32_t score = *scores > lowest ? *scores : lowest;
    const uint8_t weight = BYTE_AT(&table[(start - (uint32_t)score * multiplier) >> 23]);
    *weights++ = weight;
    total += weight;
  }
  return total;
}

/* 2^38 / total, for a total from 255 to 2^21. It is a long division in two parts, because dividing
 * 64-bit numbers is slow. */
static int32_t inverse_of(int32_t total) {
  const int32_t upper = (int32_t)1 << 30;
  return (upper / total << 8) + (upper % total << 8) / total;
}

/* One head's output at one step. The query sees the first `seen` steps of the cache. */
static void attend(const struct attention *a, int32_t step, int32_t seen, const uint8_t *query,
                   const uint8_t *cache, struct head_room room, uint8_t *out) {
  load_head(a, &a->queries, step, query, room.factors);
  dot_rows(room.factors, a->size, cache, IN_FOURS(a->size), seen, room.sums);
  const int32_t total = weigh_scores(a, room.sums, seen, room.factors);
  dot_rows(room.factors, seen, cache + HALF_CACHE(a), IN_FOURS(a->steps), a->size, room.sums);
  const int32_t inverse = inverse_of(total), start = a->values.zero_point * total;
  const int32_t size = a->size, stride = a->out.channel, multiplier = a->multiplier;
  const int shift = a->shift;
  const struct grid grid = a->grid;
  for (int32_t d = 0; d < size; ++d) {
    const int64_t scaled = (int64_t)(room.sums[d] - start) * inverse + ((int32_t)1 << 25);
    const int32_t mean = (int32_t)SHIFTED(scaled, 26); /* in 4096ths of a code */
    out[d * stride] = to_code(mean, multiplier, shift, &grid);
  }
}
