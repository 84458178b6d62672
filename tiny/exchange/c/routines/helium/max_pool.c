#include "../max_pool.c"
#include "vectors.h"

#ifdef HELIUM
/* Takes 16 channels at a time, if the channels of a pixel lie next to each other. */
APART void max_pool_in_lanes(const struct pooling *p, const uint8_t *in, uint8_t *out) {
  if (p->in.channel_step != 1 || p->out.channel_step != 1) {
    max_pool(p, in, out);
    return;
  }
  for (int32_t y = 0; y < p->out.height; ++y) {
    for (int32_t x = 0; x < p->out.width; ++x) {
      struct patch patch;
      find_patch(p, y, x, &patch);
      for (int32_t c = 0; c < p->in.channels; c += 16) {
        const mve_pred16_t lanes = vctp8q((uint32_t)(p->in.channels - c));
        uint8x16_t largest = vdupq_n_u8(0);
        for (int32_t row = 0; row < patch.height; ++row) {
          for (int32_t column = 0; column < patch.width; ++column) {
            const uint8_t *const codes = in + patch.first + PLACE(p->in, c, row, column);
            largest = vmaxq_u8(largest, vldrbq_z_u8(codes, lanes));
          }
        }
        vstrbq_p_u8(out + PLACE(p->out, c, y, x), largest, lanes);
      }
    }
  }
}
#define max_pool max_pool_in_lanes
#endif
