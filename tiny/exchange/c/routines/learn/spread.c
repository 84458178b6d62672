/* Flash: 640 bytes. */
#include "../shapes.h"
#include "gradient.h"

struct place {
  int32_t c, y, x;
};

/* A walk is up to five nested loops over the places of a tensor, the outermost first. */
struct loop {
  int32_t count;
  struct place step;
};

struct walk {
  struct place first;
  int32_t depth;
  const struct loop *loops;
};

/* Moves `at` to the walk's next place; `turns` are the loops' counters. After the last place it
 * returns 0, and `at` and `turns` are as they were at the start. */
static int walk_on(const struct walk *walk, int32_t *turns, struct place *at) {
  for (int32_t i = walk->depth - 1; i >= 0; --i) {
    FETCH(struct loop, loop, &walk->loops[i]);
    const int32_t by = turns[i] + 1 < loop->count ? 1 : -turns[i];
    turns[i] += by;
    at->c += by * loop->step.c;
    at->y += by * loop->step.y;
    at->x += by * loop->step.x;
    if (by == 1) return 1;
  }
  return 0;
}

/* Describes which inputs each output has read. The outputs are counted in C, H, W order. Output i
 * has read the places starts[i] + taps[t], for every t. */
struct spreading {
  struct shape in, out, other;
  struct walk starts, taps;
  int32_t other_zero_point;
};

/* Adds one output's gradient to the sums of the values that it has read. If `in` is given, as for a
 * max pool, only the first largest of those values gets it. */
static void spread_one(const struct spreading *s, const uint8_t *in, struct place at,
                       int32_t code) {
  int32_t turns[5] = {0}, largest = -1, winner = 0;
  do {
    if (at.c < 0 || at.y < 0 || at.x < 0) continue;
    if (at.c >= s->in.channels || at.y >= s->in.height || at.x >= s->in.width) continue;
    const int32_t i = (at.y * s->in.width + at.x) * s->in.channels + at.c;
    if (!in) {
      sums[i] += code;
    } else if (in[PLACE(s->in, at.c, at.y, at.x)] > largest) {
      largest = in[PLACE(s->in, at.c, at.y, at.x)];
      winner = i;
    }
  } while (walk_on(&s->taps, turns, &at));
  if (in) sums[winner] += code;
}

/* If `other` is given, the layer multiplies, and each gradient is first multiplied by that input.
 */
static void spread(const struct spreading *layer, const uint8_t *in, const uint8_t *other,
                   const struct gradient *from) {
  FETCH(struct spreading, s, layer);
  struct place start = s->starts.first;
  int32_t turns[5] = {0};
  clear_sums(s->in.channels * s->in.height * s->in.width);
  for (int32_t c = 0; c < s->out.channels; ++c) {
    for (int32_t y = 0; y < s->out.height; ++y) {
      for (int32_t x = 0; x < s->out.width; ++x) {
        int32_t code = from->codes[PLACE(s->out, c, y, x)];
        if (other) code *= other[PLACE(s->other, c, y, x)] - s->other_zero_point;
        if (code != 0) spread_one(s, in, start, code);
        walk_on(&s->starts, turns, &start);
      }
    }
  }
}
