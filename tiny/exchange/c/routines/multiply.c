/* Flash: 340 bytes. */
#include "rescale.h"
#include "shapes.h"

/* Multiplies two layers, value by value. If a side of an input has length 1, its step is 0, so the
 * same value is used all along that side. */
struct multiplication {
  struct shape a, b, out;
  int32_t multiplier;
  uint8_t shift, a_zero_point, b_zero_point;
  struct grid grid;
};

static void multiply(const struct multiplication *layer, const uint8_t *a, const uint8_t *b,
                     uint8_t *out) {
  FETCH(struct multiplication, m, layer);
  for (int32_t y = 0; y < m->out.height; ++y) {
    for (int32_t x = 0; x < m->out.width; ++x) {
      for (int32_t c = 0; c < m->out.channels; ++c) {
        const int32_t product = (int32_t)(a[PLACE(m->a, c, y, x)] - m->a_zero_point) *
                                (b[PLACE(m->b, c, y, x)] - m->b_zero_point);
        out[PLACE(m->out, c, y, x)] = to_code(product, m->multiplier, m->shift, &m->grid);
      }
    }
  }
}
