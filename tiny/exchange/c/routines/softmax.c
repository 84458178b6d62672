/* Flash: 500 bytes. */
#include "rescale.h"
#include "shapes.h"

struct softening {
  struct shape shape;
  int32_t multiplier;
  uint8_t shift;
  struct grid grid;
  const uint16_t *exponentials; /* 2^15 * exp(-scale * i), where i = largest code - code */
};

static uint32_t exponential(const struct softening *s, int distance) {
  FETCH(uint16_t, value, &s->exponentials[distance]);
  return *value;
}

static void softmax(const struct softening *layer, const uint8_t *in, uint8_t *out) {
  FETCH(struct softening, s, layer);
  const int32_t step = s->shape.channel_step;
  for (int32_t pixel = 0; pixel < s->shape.height * s->shape.width; ++pixel) {
    const int32_t first = pixel * s->shape.column_step, end = first + s->shape.channels * step;
    uint8_t largest = 0;
    uint64_t sum = 0;
    for (int32_t i = first; i < end; i += step) largest = in[i] > largest ? in[i] : largest;
    for (int32_t i = first; i < end; i += step) sum += exponential(s, largest - in[i]);
    for (int32_t i = first; i < end; i += step) {
      const uint32_t part = exponential(s, largest - in[i]) << 16;
      const uint32_t share = sum > part ? 0 : part / (uint32_t)sum; /* in 65536ths */
      out[i] = to_code((int32_t)share, s->multiplier, s->shift, &s->grid);
    }
  }
}
