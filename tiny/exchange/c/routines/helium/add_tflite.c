#include "../add_tflite.c"
#include "vectors.h"

#ifdef HELIUM
INLINED int32x4_t fine_lanes(int32x4_t values, int32_t multiplier, int shift) {
  return rescaled_lanes(values, factors_of(vdupq_n_s32(multiplier), vdupq_n_s32(shift), 1, 1), 1,
                        1);
}

APART void add_tflite_in_lanes(const struct fine_addition *layer, const uint8_t *a,
                               const uint8_t *b, uint8_t *out) {
  (void)add_tflite;
  const struct fine_addition f = *layer;
  for (int32_t i = 0; i < f.size; i += 4) {
    const mve_pred16_t lanes = vctp32q((uint32_t)(f.size - i));
    const int32x4_t one = vshlq_n_s32(centred_lanes(a + i, f.a.zero_point, lanes), 20);
    const int32x4_t other = vshlq_n_s32(centred_lanes(b + i, f.b.zero_point, lanes), 20);
    const int32x4_t sum = vaddq_s32(fine_lanes(one, f.a.multiplier, f.a.shift),
                                    fine_lanes(other, f.b.multiplier, f.b.shift));
    vstrbq_p_s32((int8_t *)out + i, lane_codes(fine_lanes(sum, f.multiplier, f.shift), f.grid),
                 lanes);
  }
}
#define add_tflite add_tflite_in_lanes
#endif
