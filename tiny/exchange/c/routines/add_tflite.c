/* Flash: 420 bytes. */
#include "rescale.h"
#include "rescale_twice.h"

struct fine_term {
  int32_t multiplier;
  uint8_t shift, zero_point;
};

/* Adds two layers as TensorFlow Lite does. Each input is first rounded to a common, very fine
 * scale, and the sum is then rounded to the output's scale. */
struct fine_addition {
  int32_t size, multiplier;
  struct fine_term a, b;
  uint8_t shift;
  struct grid grid;
};

static int32_t fine_value(const struct fine_term *t, uint8_t code) {
  const int shift = t->shift % TWICE;
  const int32_t widened = (code - t->zero_point) * ((int32_t)1 << 20);
  const int64_t scaled = multiplied(widened, t->multiplier, t->shift) + ((int64_t)1 << (shift - 1));
  return (int32_t)SHIFTED(scaled, shift);
}

static void add_tflite(const struct fine_addition *layer, const uint8_t *a, const uint8_t *b,
                       uint8_t *out) {
  FETCH(struct fine_addition, f, layer);
  for (int32_t i = 0; i < f->size; ++i) {
    const int32_t sum = fine_value(&f->a, a[i]) + fine_value(&f->b, b[i]);
    out[i] = to_code(sum, f->multiplier, f->shift, &f->grid);
  }
}
