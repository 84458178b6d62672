#include "../average_pool.c"
#include "vectors.h"

#ifdef HELIUM
/* Takes four channels at a time, if the input's channels of a pixel lie next to each other. */
APART void average_pool_in_lanes(const struct average *a, const uint8_t *in, uint8_t *out) {
  const struct pooling *p = &a->pool;
  if (p->in.channel_step != 1) {
    average_pool(a, in, out);
    return;
  }
  const uint32x4_t offsets = lane_offsets(p->out.channel_step);
  for (int32_t y = 0; y < p->out.height; ++y) {
    for (int32_t x = 0; x < p->out.width; ++x) {
      struct patch patch;
      find_patch(p, y, x, &patch);
      const int32_t area = patch.height * patch.width;
      const struct divisor *const d = &a->divisors[a->by_area ? area - 1 : 0];
      const int twice = d->shift >= 64;
      const struct factors f =
          factors_of(vdupq_n_s32(d->multiplier), vdupq_n_s32(d->shift), twice, 1);
      for (int32_t c = 0; c < p->in.channels; c += 4) {
        const mve_pred16_t lanes = vctp32q((uint32_t)(p->in.channels - c));
        int32x4_t sum = vdupq_n_s32(-area * a->in_zero_point);
        for (int32_t row = 0; row < patch.height; ++row) {
          for (int32_t column = 0; column < patch.width; ++column) {
            const uint8_t *const codes = in + patch.first + PLACE(p->in, c, row, column);
            sum = vaddq_s32(sum, vreinterpretq_s32_u32(vldrbq_z_u32(codes, lanes)));
          }
        }
        vstrbq_scatter_offset_p_s32((int8_t *)out + PLACE(p->out, c, y, x), offsets,
                                    lane_codes(rescaled_lanes(sum, f, twice, 1), a->grid), lanes);
      }
    }
  }
}
#define average_pool average_pool_in_lanes
#endif
