#pragma once
#include "types.h"

/* Define TINY_AFTER_LAYER(layer, codes, size) to see each layer's codes in C, H, W order, or to
 * reset a watchdog timer. `innermost` is the number of channels if the layer stores its codes in H,
 * W, C order, and is 1 otherwise. */
#if defined(TINY_SELF_TEST)
#include <stdio.h>
static void check_layer(int layer, const uint8_t *codes, int32_t size, int32_t innermost);
#define AFTER_LAYER check_layer
#elif defined(TINY_AFTER_LAYER)
static const uint8_t *in_planes(const uint8_t *codes, int32_t size, int32_t innermost) {
  static uint8_t planes[MOST_REORDERED];
  const int32_t pixels = size / innermost;
  if (innermost == 1) return codes;
  for (int32_t i = 0; i < size; ++i) planes[i] = codes[i % pixels * innermost + i / pixels];
  return planes;
}
#define AFTER_LAYER(layer, codes, size, innermost) \
  (void)in_planes;                                 \
  TINY_AFTER_LAYER(layer, in_planes(codes, size, innermost), size)
#else
#define AFTER_LAYER(layer, codes, size, innermost)
#endif
