#include "../add.c"
#include "vectors.h"

#ifdef HELIUM
APART void add_in_lanes(const struct addition *a, const uint8_t *const *in, uint8_t *out) {
  (void)add;
  const struct grid grid = a->grid;
  for (int32_t i = 0; i < a->size; i += 4) {
    const mve_pred16_t lanes = vctp32q((uint32_t)(a->size - i));
    int32x4_t sum = vdupq_n_s32(0);
    for (int32_t k = 0; k < a->count; ++k) {
      const struct term *const term = &a->terms[k];
      sum = vmlaq_n_s32(sum, centred_lanes(in[k] + i, term->zero_point, lanes), term->multiplier);
    }
    vstrbq_p_s32((int8_t *)out + i, lane_codes(vrshlq_n_s32(sum, -a->shift), grid), lanes);
  }
}
#define add add_in_lanes
#endif
