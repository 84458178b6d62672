/* Flash: 110 bytes. */
#include "gradient.h"

/* A reshape keeps the order C, H, W, whereas a gradient has its channels innermost. */
static void unshape(int32_t in_channels, int32_t out_channels, const struct gradient *from) {
  const int32_t in_pixels = from->size / in_channels, out_pixels = from->size / out_channels;
  for (int32_t i = 0; i < from->size; ++i) {
    sums[i % in_pixels * in_channels + i / in_pixels] =
        from->codes[i % out_pixels * out_channels + i / out_pixels];
  }
}
