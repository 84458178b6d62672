#pragma once
#include "../fast/machine.h"
#include "../grid.h"

/* Helium, also called MVE, is the set of vector instructions of a Cortex-M55 or M85. A vector has
 * 16 bytes, which are 16, 8 or 4 lanes. A predicate turns lanes off, and those lanes then read and
 * write no memory. */
#ifdef HELIUM
#include <arm_mve.h>
#include <stddef.h>

/* The numbers 0, step, 2 * step and 3 * step. */
INLINED uint32x4_t lane_offsets(int32_t step) {
  return vmulq_n_u32(vidupq_n_u32(0, 1), (uint32_t)step);
}

/* A multiplier and a shift for each lane. The sum is shifted by `before`, multiplied by multiplier
 * / 2^31, and shifted by `after`. A negative shift goes to the right, and rounds. */
struct factors {
  int32x4_t before, multiplier, after;
};

/* Only the lowest six bits of `shift` count. `twice` chooses TensorFlow Lite's rounding. If no
 * shift is below 32, `may_grow` can be 0, which saves the first shift. */
INLINED struct factors factors_of(int32x4_t multiplier, int32x4_t shift, int twice, int may_grow) {
  /* A vector shift reads only the lowest byte of its count, so the higher bytes may stay. */
  shift = may_grow ? vandq_s32(shift, vdupq_n_s32(63)) : vbicq_n_s32(shift, 64);
  struct factors f = {vdupq_n_s32(0), multiplier, vsubq_s32(vdupq_n_s32(31), shift)};
  if (may_grow) {
    const int32x4_t after = vminq_s32(f.after, vdupq_n_s32(twice ? 0 : -1));
    f.before = vsubq_s32(f.after, after);
    f.after = after;
  }
  return f;
}

/* sum * multiplier / 2^shift, rounded as in to_code. The first shift stops at the limits of 32
 * bits. That changes only results that are far outside the codes, and are clamped anyway. */
INLINED int32x4_t rescaled_lanes(int32x4_t sum, struct factors f, int twice, int may_grow) {
  if (may_grow) sum = vqshlq_s32(sum, f.before);
  if (!twice) return vrshlq_s32(vqdmulhq_s32(sum, f.multiplier), f.after);
  /* The second rounding takes halves away from zero, so a negative sum is first lowered by 1. */
  const int32x4_t lower = vshrq_n_s32(may_grow ? vandq_s32(sum, f.after) : sum, 31);
  return vrshlq_s32(vaddq_s32(vqrdmulhq_s32(sum, f.multiplier), lower), f.after);
}

/* Adds the zero point, and clamps. */
INLINED int32x4_t lane_codes(int32x4_t values, struct grid grid) {
  const int32x4_t codes = vqaddq_n_s32(values, grid.zero_point);
  return vminq_s32(vmaxq_s32(codes, vdupq_n_s32(grid.min_code)), vdupq_n_s32(grid.max_code));
}

/* Reads four codes, or fewer if `lanes` says so, and subtracts the zero point. */
INLINED int32x4_t centred_lanes(const uint8_t *codes, int32_t zero_point, mve_pred16_t lanes) {
  return vsubq_n_s32(vreinterpretq_s32_u32(vldrbq_z_u32(codes, lanes)), zero_point);
}
#endif
