/* Flash: 300 bytes. */
#include "../shapes.h"
#include "gradient.h"

/* Three views of one size: of the output's gradient, of the input's sums, and of the other factor's
 * codes if the layer multiplies. With their steps, this undoes a slice, a transpose, a broadcast or
 * a concatenation. */
struct spreading {
  struct shape out, in, other;
  int32_t out_first, in_first, in_size;
  struct size factor; /* of an upsampling */
  int32_t other_zero_point;
};

static void spread(const struct spreading *layer, const uint8_t *other,
                   const struct gradient *from) {
  FETCH(struct spreading, s, layer);
  clear_sums(s->in_size);
  for (int32_t y = 0; y < s->out.height; ++y) {
    for (int32_t x = 0; x < s->out.width; ++x) {
      const int32_t first = s->in_first + PLACE(s->in, 0, y / s->factor.y, x / s->factor.x);
      for (int32_t c = 0; c < s->out.channels; ++c) {
        const int32_t code = from->codes[s->out_first + PLACE(s->out, c, y, x)];
        sums[first + c * s->in.channel_step] +=
            other ? code * (other[PLACE(s->other, c, y, x)] - s->other_zero_point) : code;
      }
    }
  }
}
