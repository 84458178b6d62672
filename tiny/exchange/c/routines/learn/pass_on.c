/* Flash: 280 bytes. */
#include "gradient.h"

/* Adds sums * 2^exponent to `to`, the gradient of a layer's input. `to` is not 0 if a later layer
 * has read the same input. If the two exponents differ by more than 22, the smaller gradient is
 * dropped. */
static void pass_on(uint32_t layer, int exponent, struct gradient *to) {
  int32_t any = 0;
  exponent += narrow_sums(to->size, 0, rounding_key(layer, DRAW_INPUT));
  for (int32_t i = 0; i < to->size; ++i) any |= sums[i];
  if (!any || (!to->is_zero && to->exponent > exponent + 22)) return;
  if (!to->is_zero && exponent <= to->exponent + 22) {
    const int least = exponent < to->exponent ? exponent : to->exponent;
    for (int32_t i = 0; i < to->size; ++i) {
      sums[i] = sums[i] * ((int32_t)1 << (exponent - least)) +
                to->codes[i] * ((int32_t)1 << (to->exponent - least));
    }
    exponent = least + narrow_sums(to->size, 0, rounding_key(layer, DRAW_MERGE));
  }
  take_sums(to, exponent);
}
