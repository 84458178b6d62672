/* Flash: 420 bytes. */
#include "rescale.h"
#include "shapes.h"

/* The two rows, or the two columns, that an output lies between. The second has this weight, and
 * the first has 1024 minus this weight. */
struct neighbours {
  int32_t first, second, weight;
};

struct interpolation {
  struct shape in, out;
  int32_t multiplier;
  uint8_t shift, in_zero_point;
  struct grid grid;
  const struct neighbours *rows, *columns;
};

static void bilinear(const struct interpolation *layer, const uint8_t *in, uint8_t *out) {
  FETCH(struct interpolation, b, layer);
  for (int32_t y = 0; y < b->out.height; ++y) {
    FETCH(struct neighbours, row, &b->rows[y]);
    for (int32_t x = 0; x < b->out.width; ++x) {
      FETCH(struct neighbours, column, &b->columns[x]);
      for (int32_t c = 0; c < b->out.channels; ++c) {
        const uint8_t *left = in + PLACE(b->in, c, 0, column->first);
        const uint8_t *right = in + PLACE(b->in, c, 0, column->second);
        const int32_t up = row->first * b->in.row_step, down = row->second * b->in.row_step;
        const int32_t top = (1024 - column->weight) * left[up] + column->weight * right[up];
        const int32_t bottom = (1024 - column->weight) * left[down] + column->weight * right[down];
        const int32_t sum =
            (1024 - row->weight) * top + row->weight * bottom - ((int32_t)b->in_zero_point << 20);
        out[PLACE(b->out, c, y, x)] = to_code(sum, b->multiplier, b->shift, &b->grid);
      }
    }
  }
}
