/* Flash: 300 bytes. */
#include "../shapes.h"
#include "gradient.h"

/* The gradient of the loss: each class's probability, minus 1 for the right class. It is computed
 * in units of 2^-15, and rounded to units of 2^-7. So a sample that the model gets right with high
 * confidence usually has a gradient of 0. */
static void softmax_errors(const struct shape *logits, const uint16_t *exponentials,
                           const uint8_t *codes, int32_t label, struct gradient *errors) {
  FETCH(struct shape, s, logits);
  const int32_t pixels = s->height * s->width;
  uint8_t largest = 0;
  uint64_t sum = 0;
  int32_t whole = 0;
  for (int32_t i = 0; i < errors->size; ++i) largest = codes[i] > largest ? codes[i] : largest;
  for (int32_t i = 0; i < errors->size; ++i) {
    const uint8_t code = codes[PLACE(*s, i % s->channels, 0, i / s->channels)];
    FETCH(uint16_t, exponential, &exponentials[largest - code]);
    sums[i] = *exponential;
    sum += *exponential;
  }
  for (int32_t i = 0; i < errors->size; ++i) {
    const uint32_t part = (uint32_t)sums[i] << 15;
    whole += sums[i] = sum > part ? 0 : (int32_t)(part / (uint32_t)sum);
  }
  sums[label % pixels * s->channels + label / pixels] -= whole;
  take_sums(errors, narrow_sums(errors->size, 8, rounding_key(0, DRAW_INPUT)) - 15);
}
