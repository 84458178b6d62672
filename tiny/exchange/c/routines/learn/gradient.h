#pragma once
/* Flash: 520 bytes. */
#include "../grid.h"

/* The real values of a gradient are codes * 2^exponent. The codes are from -127 to 127, in H, W, C
 * order. A new gradient is first computed as 32-bit integers in `sums`, and then rounded to
 * codes. */
struct gradient {
  int8_t *codes;
  int32_t size;
  int exponent, is_zero;
};

static int32_t sums[MOST_SUMS];

static void clear_sums(int32_t count) {
  for (int32_t i = 0; i < count; ++i) sums[i] = 0;
}

/* A random number is a hash of the step, the layer, the kind of rounding and the value's index. */
enum draw { DRAW_SLOPES, DRAW_INPUT, DRAW_MERGE, DRAW_WEIGHTS, DRAW_BIASES };

static uint32_t random_bits(uint32_t key, uint32_t index) {
  const uint32_t bits = (index ^ key) * 0x9E3779B1u;
  return (bits ^ (bits >> 15)) * 0x85EBCA6Bu;
}

static uint32_t rounding_key(uint32_t layer, enum draw draw) {
  return random_bits(random_bits(steps_learned, 0x5BD1E995u), 8 * layer + (uint32_t)draw);
}

/* Shifts the sums right by at least `shift` bits, and further until the largest fits in a code. A
 * random fraction is added first, so the rounding is right on average. Returns the shift. */
static int narrow_sums(int32_t count, int shift, uint32_t key) {
  int32_t all_bits = 0;
  for (int32_t i = 0; i < count; ++i) all_bits |= sums[i] < 0 ? -sums[i] : sums[i];
  while (all_bits >> shift > 127) ++shift;
  for (int32_t i = 0; i < count; ++i) {
    if (sums[i] == 0) continue;
    const int32_t raised = sums[i] + (int32_t)(random_bits(key, (uint32_t)i) >> 1 >> (31 - shift));
    const int32_t code = SHIFTED(raised, shift);
    sums[i] = code < -127 ? -127 : code > 127 ? 127 : code;
  }
  return shift;
}

static void take_sums(struct gradient *g, int exponent) {
  g->exponent = exponent;
  g->is_zero = 1;
  for (int32_t i = 0; i < g->size; ++i) {
    g->codes[i] = (int8_t)sums[i];
    if (sums[i] != 0) g->is_zero = 0;
  }
}
