/* Flash: 900 bytes. */
#include "linear.c"

/* Returns pace * learning rate * 2^exponent, as a new pace. */
static struct pace in_this_step(struct pace pace, int exponent) {
  uint32_t rate = learning_rate; /* it is scaled to exactly 15 bits */
  int shift = pace.shift - 15 - exponent;
  for (; rate >= 0x8000u; rate >>= 1) --shift;
  for (; rate != 0 && rate < 0x4000u; rate <<= 1) ++shift;
  pace.multiplier = (int16_t)((uint32_t)pace.multiplier * rate >> 15);
  pace.shift = (int16_t)(shift < 0 ? 0 : shift > 62 ? 62 : shift);
  return pace;
}

/* Returns value - sum * pace, rounded stochastically and clamped to low..high. A value that is
 * already outside these limits may stay there, but does not move further out. */
static int32_t lowered(int32_t value, int32_t sum, struct pace pace, uint32_t random, int32_t low,
                       int32_t high) {
  const int64_t raised =
      (int64_t)sum * pace.multiplier + ((int64_t)random << 31 >> (63 - pace.shift));
  const int64_t result = value - SHIFTED(raised, pace.shift);
  if (result < low) return value < low ? (result < value ? value : (int32_t)result) : low;
  if (result > high) return value > high ? (result > value ? value : (int32_t)result) : high;
  return (int32_t)result;
}

/* Updates a layer's weights and biases. A weight is stored as 256 * its code + its low byte. The
 * forward pass uses only the code. The low byte collects updates that are too small to change the
 * code. */
static void update(const struct linear *layer, uint32_t number, const uint8_t *in,
                   const struct gradient *from) {
  FETCH(struct linear, p, layer);
  const int32_t size = p->in.channels / p->groups * p->window.kernel.y * p->window.kernel.x;
  const int32_t most_bias = (int32_t)1 << 30;
  for (int32_t o = 0; o < p->out.channels; ++o) {
    FETCH(struct channel, f, &p->channels[o]);
    const struct pace pace = in_this_step(f->weight_pace, from->exponent);
    const uint32_t random = random_bits(rounding_key(number, DRAW_WEIGHTS), (uint32_t)o);
    int8_t *codes = p->weights + o * size, *low_bytes = p->low_bytes + o * size;
    clear_sums(size);
    p->biases[o] =
        lowered(p->biases[o], go_back(p, WEIGHT_GRADIENT, in, o, from),
                in_this_step(f->bias_pace, from->exponent),
                random_bits(rounding_key(number, DRAW_BIASES), (uint32_t)o), -most_bias, most_bias);
    for (int32_t i = 0; i < size; ++i) {
      if (sums[i] == 0) continue;
      const int32_t fine =
          lowered((int32_t)256 * codes[i] + low_bytes[i], sums[i], pace, random, -32640, 32639);
      codes[i] = (int8_t)SHIFTED(fine + 128, 8);
      low_bytes[i] = (int8_t)(fine - (int32_t)256 * codes[i]);
    }
  }
}
