#pragma once
#include "../fast/product.h"
#include "vectors.h"

#ifdef HELIUM
#ifdef TWICE
#define ROUNDS_TWICE(p) ((p)->rounds_twice)
#else
#define ROUNDS_TWICE(p) 0
#endif

/* The addresses of the constants of four filters: f[0], f[step], f[2 * step] and f[3 * step]. */
INLINED uint32x4_t four_filters(const struct filter *f, int32_t step) {
  return vaddq_n_u32(lane_offsets(step * (int32_t)sizeof *f), (uint32_t)(uintptr_t)f);
}

/* The word that starts at one member of each of the four filters. The word at `shift` has the shift
 * in its lowest byte, and the weights' zero point in the next byte. */
#define MEMBER_LANES(four, member) vldrwq_gather_base_s32(four, offsetof(struct filter, member))

/* Converts the sums of four filters to their codes, which are the lowest bytes of the lanes. */
INLINED int32x4_t filter_codes(int32x4_t sums, int32x4_t multipliers, int32x4_t shifts, int twice,
                               struct grid grid) {
  const struct factors factors = factors_of(multipliers, shifts, twice, LEAST_SHIFT < 32);
  const int32x4_t values = rescaled_lanes(sums, factors, twice, LEAST_SHIFT < 32);
  if (HAS_NARROW_GRIDS) return lane_codes(values, grid);
  /* Narrowing to 16 and then to 8 bits clamps to 0 and 255, and needs no vector of limits. */
  int32x4_t codes = vqaddq_n_s32(values, grid.zero_point);
  __asm__("vqmovunb.s32 %q0, %q0\n vqmovnb.u16 %q0, %q0" : "+w"(codes));
  return codes;
}
#endif
