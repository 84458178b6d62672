/* Flash: 220 bytes. */
#include "types.h"

/* Returns 2^30 * exp(-scale * distance). factors[bit] is that value for a distance of 2^bit. */
static int64_t falling_exponential(const uint32_t *factors, int distance) {
  int64_t value = (int64_t)1 << 30;
  for (; distance > 0; distance >>= 1, ++factors) {
    FETCH(uint32_t, factor, factors);
    if (distance & 1) value = value * *factor >> 30;
  }
  return value;
}

/* Returns 2^30 times one value of the softmax of `count` codes, which lie `step` apart. */
static int64_t share_of(const uint32_t *factors, const uint8_t *codes, int32_t count, int32_t step,
                        int32_t index) {
  uint8_t largest = 0;
  int64_t sum = 0;
  for (int32_t i = 0; i < count; ++i) {
    if (codes[i * step] > largest) largest = codes[i * step];
  }
  for (int32_t i = 0; i < count; ++i)
    sum += falling_exponential(factors, largest - codes[i * step]);
  return (falling_exponential(factors, largest - codes[index * step]) << 30) / sum;
}
