/* Flash: 400 bytes. */
#include "../shapes.h"
#include "gradient.h"

/* A layer computes each output code from an integer, such as an accumulator or an input code. The
 * slope is how much the output code changes when that integer grows by 1. */
struct slopes {
  struct shape out;
  uint32_t layer;
  /* The slope of output i is values[i / run % count] / 2^shift. If `run` is 0, the index into
   * `values` is the input's code instead. */
  const int16_t *values;
  int32_t run, count;
  int16_t shift;
  int16_t min_code, max_code, has_relu;
};

/* Multiplies the gradient of a layer's output by the slopes. The result is 0 where an output has
 * its lowest or highest code and learning would push it further out. It is also 0 where a ReLU has
 * cut the output off. */
static void through_slopes(const struct slopes *layer, const uint8_t *in, const uint8_t *out,
                           const struct gradient *from, struct gradient *to) {
  FETCH(struct slopes, s, layer);
  int32_t i = 0;
  to->size = from->size;
  to->is_zero = 1;
  if (from->is_zero) return;
  for (int32_t y = 0; y < s->out.height; ++y) {
    for (int32_t x = 0; x < s->out.width; ++x) {
      for (int32_t c = 0; c < s->out.channels; ++c, ++i) {
        const int32_t code = from->codes[i], at = PLACE(s->out, c, y, x);
        sums[i] = 0;
        if (code == 0 || (out[at] <= s->min_code && (s->has_relu || code > 0))) continue;
        if (out[at] >= s->max_code && code < 0) continue;
        FETCH(int16_t, slope, &s->values[s->run == 0 ? in[at] : i / s->run % s->count]);
        sums[i] = code * *slope;
      }
    }
  }
  take_sums(to, from->exponent - s->shift + narrow_sums(i, 0, rounding_key(s->layer, DRAW_SLOPES)));
}
