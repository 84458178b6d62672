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
  const uint8_t *weights;   /* 255 * exp(-entry / 40) */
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

static int16_t round_turned(int32_t sum, const struct head_input *input) {
  sum += (int32_t)1 << (input->turn_shift - 1);
  const int32_t code = input->turned.zero_point + SHIFTED(sum, input->turn_shift);
  return (int16_t)(CLAMPED(code, input->turned) - input->turned.zero_point);
}

/* Reads one head's codes at one step, subtracts their zero point, and turns them. */
static void load_head(const struct attention *a, const struct head_input *input, int32_t step,
                      const uint8_t *codes, int16_t *centred) {
  for (int32_t d = 0; d < a->size; ++d) {
    centred[d] = (int16_t)(codes[d * input->strides.channel] - input->zero_point);
  }
  for (int32_t d = 0; a->turns && d < a->size; d += 2) {
    FETCH(struct turn, turn, &a->turns[(step * a->size + d) >> 1]);
    const int32_t x = centred[d], y = centred[d + 1];
    centred[d] = round_turned(x * turn->cosine - y * turn->sine, input);
    centred[d + 1] = round_turned(x * turn->sine + y * turn->cosine, input);
  }
}

/* Puts one step's key and value into a head's cache. The key keeps a zero point. That adds the same
 * number to all scores of a query, and so changes no weight. */
static void remember(const struct attention *a, int32_t step, const uint8_t *key,
                     const uint8_t *value, uint8_t *cache, struct head_room room) {
  uint8_t *const values = cache + HALF_CACHE(a);
  const int32_t size = a->size, steps = a->steps;
  load_head(a, &a->keys, step, key, room.factors);
  for (int32_t d = 0; d < size; ++d) {
    cache[IN_TILES(step, d, IN_FOURS(size))] =
        (uint8_t)(room.factors[d] + a->keys.turned.zero_point);
    values[IN_TILES(d, step, IN_FOURS(steps))] = value[d * a->values.strides.channel];
  }
}

/* The softmax, without its division. The largest score gets the weight 255. Returns the sum of the
 * weights. */
APART int32_t weigh_scores(const struct attention *a, const int32_t *scores, int32_t count,
                           int16_t *weights) {
  int32_t largest = scores[0], total = 0;
  for (int32_t j = 1; j < count; ++j) largest = scores[j] > largest ? scores[j] : largest;
  for (int32_t j = 0; j < count; ++j) {
    const int32_t distance = largest - scores[j];
    int16_t weight = 0;
    if (distance < a->farthest) {
      weight = BYTE_AT(&a->weights[((uint32_t)distance * a->score_multiplier + 0x400000) >> 23]);
    }
    total += weights[j] = weight;
  }
  return total;
}

/* One head's output at one step. The query sees the first `seen` steps of the cache. */
static void attend(const struct attention *a, int32_t step, int32_t seen, const uint8_t *query,
                   const uint8_t *cache, struct head_room room, uint8_t *out) {
  load_head(a, &a->queries, step, query, room.factors);
  dot_rows(room.factors, a->size, cache, IN_FOURS(a->size), seen, room.sums);
  const int32_t total = weigh_scores(a, room.sums, seen, room.factors);
  dot_rows(room.factors, seen, cache + HALF_CACHE(a), IN_FOURS(a->steps), a->size, room.sums);
  const int32_t inverse = (int32_t)(((int64_t)1 << 38) / total); /* the total is 255 or more */
  for (int32_t d = 0; d < a->size; ++d) {
    const int32_t sum = room.sums[d] - a->values.zero_point * total;
    const int64_t scaled = (int64_t)sum * inverse + ((int32_t)1 << 25);
    const int32_t mean = (int32_t)SHIFTED(scaled, 26); /* in 4096ths of a code */
    out[d * a->out.channel] = to_code(mean, a->multiplier, a->shift, &a->grid);
  }
}
