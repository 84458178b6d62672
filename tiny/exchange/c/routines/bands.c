/* Flash: 80 bytes. */
#include "types.h"

/* Some layers run in turns, a few rows at a time. Such a layer has a function that does its work
 * for one turn. If that function were inlined, the loop over the turns would need more stack. */
#ifdef __GNUC__
#define FOR_A_TURN static __attribute__((noinline))
#else
#define FOR_A_TURN static
#endif

/* Moves the rows that are still needed to the start of a buffer, so that new rows fit after them.
 */
static inline void slide(uint8_t *to, int32_t distance, int32_t size) {
  const uint8_t *from = to + distance, *const end = from + size;
#ifdef __ARM_FEATURE_UNALIGNED
  for (; end - from >= 16; from += 16, to += 16) {
    uint32_t a, b, c, d;
    memcpy(&a, from, 4), memcpy(&b, from + 4, 4), memcpy(&c, from + 8, 4), memcpy(&d, from + 12, 4);
    memcpy(to, &a, 4), memcpy(to + 4, &b, 4), memcpy(to + 8, &c, 4), memcpy(to + 12, &d, 4);
  }
#endif
  while (from != end) *to++ = *from++;
}

/* This takes the place of AFTER_LAYER for a layer whose output never exists whole. The band has
 * `count` of the layer's `size` codes, from the code `first` on. */
#if defined(TINY_SELF_TEST)
static void check_band(int layer, const uint8_t *codes, int32_t first, int32_t count, int32_t size,
                       int32_t innermost);
#define AFTER_BAND check_band
#elif defined(TINY_AFTER_LAYER)
#define AFTER_BAND(layer, codes, first, count, size, innermost) AFTER_LAYER(layer, codes, 0, 1)
#else
#define AFTER_BAND(layer, codes, first, count, size, innermost)
#endif
