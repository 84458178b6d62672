/* Flash: 580 bytes. */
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

/* The usual case, in which the codes of all three layers lie side by side. */
static void multiply_run(const struct multiplication *m, const uint8_t *a, const uint8_t *b,
                         uint8_t *out) {
  /* The compiler can keep these copies in registers. */
  const struct grid grid = m->grid;
  const int32_t a_zero_point = m->a_zero_point, b_zero_point = m->b_zero_point;
  const int32_t multiplier = m->multiplier;
  const int shift = m->shift;
  for (const uint8_t *const end = a + m->out.channels; a != end; ++a, ++b) {
    *out++ = to_code((*a - a_zero_point) * (*b - b_zero_point), multiplier, shift, &grid);
  }
}

static void multiply(const struct multiplication *layer, const uint8_t *a, const uint8_t *b,
                     uint8_t *out) {
  FETCH(struct multiplication, m, layer);
  for (int32_t y = 0; y < m->out.height; ++y) {
    for (int32_t x = 0; x < m->out.width; ++x) {
      if (m->a.channel_step == 1 && m->b.channel_step == 1 && m->out.channel_step == 1) {
        multiply_run(m, a + PLACE(m->a, 0, y, x), b + PLACE(m->b, 0, y, x),
                     out + PLACE(m->out, 0, y, x));
        continue;
      }
      for (int32_t c = 0; c < m->out.channels; ++c) {
        const int32_t product = (int32_t)(a[PLACE(m->a, c, y, x)] - m->a_zero_point) *
                                (b[PLACE(m->b, c, y, x)] - m->b_zero_point);
        out[PLACE(m->out, c, y, x)] = to_code(product, m->multiplier, m->shift, &m->grid);
      }
    }
  }
}
