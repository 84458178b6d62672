/* Flash: 340 bytes. */
#include "patch.h"
#include "rescale.h"

/* To divide by the window's area, the sum is multiplied by multiplier / 2^shift. That factor also
 * converts it to the output's scale. */
struct divisor {
  int32_t multiplier;
  uint8_t shift;
};

struct average {
  struct pooling pool;
  uint8_t in_zero_point;
  struct grid grid;
  /* If this is 0, there is one divisor. If it is 1, a patch of n codes uses divisors[n - 1]. */
  uint8_t by_area;
  const struct divisor *divisors;
};

static void average_pool(const struct average *layer, const uint8_t *in, uint8_t *out) {
  FETCH(struct average, a, layer);
  const struct pooling *p = &a->pool;
  for (int32_t y = 0; y < p->out.height; ++y) {
    for (int32_t x = 0; x < p->out.width; ++x) {
      struct patch patch;
      find_patch(p, y, x, &patch);
      const int32_t area = patch.height * patch.width;
      FETCH(struct divisor, d, &a->divisors[a->by_area ? area - 1 : 0]);
      for (int32_t c = 0; c < p->in.channels; ++c) {
        accumulator sum = -(accumulator)area * a->in_zero_point;
        for (int32_t row = 0; row < patch.height; ++row) {
          for (int32_t column = 0; column < patch.width; ++column) {
            sum += in[patch.first + PLACE(p->in, c, row, column)];
          }
        }
        out[PLACE(p->out, c, y, x)] = to_code(sum, d->multiplier, d->shift, &a->grid);
      }
    }
  }
}
