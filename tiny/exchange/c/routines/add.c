/* Flash: 120 bytes. */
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
  for (int32_t i = 0; i < a->size; ++i) {
    int32_t sum = (int32_t)1 << (a->shift - 1);
    for (int32_t k = 0; k < a->count; ++k) {
      FETCH(struct term, term, &a->terms[k]);
      sum += term->multiplier * (in[k][i] - term->zero_point);
    }
    const int32_t code = a->grid.zero_point + SHIFTED(sum, a->shift);
    out[i] = CLAMPED(code, a->grid);
  }
}
