/* Flash: 48 bytes. */
#include "types.h"

/* Returns the input code of a feature. least[code] is the smallest feature that gets this code or a
 * higher one, so a binary search finds the code in 8 steps. */
static uint8_t feature_code(const int32_t *least, int32_t feature) {
  int32_t code = 0;
  for (int32_t step = 128; step > 0; step >>= 1) {
    FETCH(int32_t, bound, &least[code + step]);
    if (feature >= *bound) code += step;
  }
  return (uint8_t)code;
}
