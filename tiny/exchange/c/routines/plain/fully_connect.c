/* Flash: 360 bytes. */
#include "filters.h"

/* The input has `rows` rows of in.channels codes. Most layers have only one row. */
static void fully_connect(const struct product *layer, int32_t rows, const uint8_t *in,
                          uint8_t *out) {
  FETCH(struct product, p, layer);
  for (int32_t row = 0; row < rows; ++row, in += p->in.channels) {
    const int8_t *weight = p->weights;
    for (int32_t o = 0; o < p->out.channels; ++o) {
      FETCH(struct filter, f, &p->filters[o]);
      accumulator sum = f->bias;
      for (int32_t i = 0; i < p->in.channels; ++i) {
        sum += (int32_t)(in[i] - p->in_zero_point) * (WEIGHT_AT(weight++) - f->weight_zero_point);
      }
      *out++ = to_code(sum, f->multiplier, f->shift, &p->grid);
    }
  }
}
