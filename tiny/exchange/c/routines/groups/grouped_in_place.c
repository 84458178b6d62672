/* Flash: 160 bytes. */
#include "grouped.h"

/* For a layer whose windows already lie in memory in the order of a filter's weights, such as a
 * fully connected layer. */
static void grouped_in_place(const struct grouped *layer, grouped_pixel *pixel, const uint8_t *in,
                             uint8_t *out) {
  FETCH(struct grouped, p, layer);
  for (int32_t y = 0; y < p->out.height; ++y) {
    for (int32_t x = 0; x < p->out.width; ++x) {
      const int32_t row = y * p->window.stride.y - p->window.padding.y;
      pixel(p, 0, in + PLACE(p->in, 0, row, x * p->window.stride.x - p->window.padding.x),
            out + PLACE(p->out, 0, y, x));
    }
  }
}
