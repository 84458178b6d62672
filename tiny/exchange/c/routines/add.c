/* Flash: 200 bytes. */
#include "grid.h"

struct term {
  int32_t multiplier;
  uint8_t zero_point;
};

/* Adds layers. Each input has its own multiplier, but all share one shift, so the sum is rounded
 * only once. The sum stays under 2^30. */
struct addition {
  int32_t size, count;
  uint8_t shift;
  struct grid grid;
  const struct term *terms;
};

static void add(const struct addition *layer, const uint8_t *const *in, uint8_t *out) {
  FETCH(struct addition, a, layer);
  /* There are at least two terms. The compiler can keep these copies in registers. */
  FETCH(struct term, first, &a->terms[0]);
  FETCH(struct term, second, &a->terms[1]);
  const uint8_t *const x = in[0], *const y = in[1];
  const int32_t x_multiplier = first->multiplier, y_multiplier = second->multiplier;
  const int32_t size = a->size, count = a->count;
  const int shift = a->shift;
  const struct grid grid = a->grid;
  const int32_t start = ((int32_t)1 << (shift - 1)) - x_multiplier * first->zero_point -
                        y_multiplier * second->zero_point;
  for (int32_t i = 0; i < size; ++i) {
    int32_t sum = start + x_multiplier * x[i] + y_multiplier * y[i];
    for (int32_t k = 2; k < count; ++k) {
      FETCH(struct term, term, &a->terms[k]);
      sum += term->multiplier * (in[k][i] - term->zero_point);
    }
    const int32_t code = grid.zero_point + SHIFTED(sum, shift);
    out[i] = CLAMPED(code, grid);
  }
}
