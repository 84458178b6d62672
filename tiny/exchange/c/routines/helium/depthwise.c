#include "../fast/depthwise.c"
#include "product.h"

#ifdef HELIUM
/* Computes eight neighbouring channels of one pixel. The codes and the weights are widened to 16
 * bits. Their products need 32 bits, so the even and the odd channels each get a vector of sums. */
INLINED void eight_channels(const struct product *p, const struct tap *tap, int32_t count,
                            int32_t o, const uint8_t *in, uint8_t *out) {
  const struct filter *const f = p->filters + o;
  const uint32x4_t evens = four_filters(f, 2), odds = vaddq_n_u32(evens, sizeof *f);
  int32x4_t even = MEMBER_LANES(evens, bias), odd = MEMBER_LANES(odds, bias);
  /* WLS and LE repeat the loop once for each tap. VMULLB and VMULLT multiply the even and the odd
   * lanes. */
  __asm__(
      "wls lr, %[count], 2f\n"
      "1: ldrd r0, r1, [%[tap]], #8\n"
      "add r0, %[in]\n"
      "add r1, %[weights]\n"
      "vldrb.u16 q0, [r0]\n"
      "vsub.i16 q0, q0, %[x_zero]\n"
      "vldrb.u16 q1, [r1]\n"
      "vsub.i16 q1, q1, %[w_zero]\n"
      "vmullb.s16 q2, q0, q1\n"
      "vadd.i32 %q[even], %q[even], q2\n"
      "vmullt.s16 q2, q0, q1\n"
      "vadd.i32 %q[odd], %q[odd], q2\n"
      "le lr, 1b\n"
      "2:"
      : [even] "+w"(even), [odd] "+w"(odd), [tap] "+&r"(tap)
      : [count] "r"(count), [in] "r"(in + o), [weights] "r"(p->weights + o),
        [x_zero] "r"((int32_t)p->in_zero_point), [w_zero] "r"((int32_t)f->weight_zero_point)
      : "r0", "r1", "q0", "q1", "q2", "lr", "memory");
  even = filter_codes(even, MEMBER_LANES(evens, multiplier), MEMBER_LANES(evens, shift),
                      ROUNDS_TWICE(p), p->grid);
  odd = filter_codes(odd, MEMBER_LANES(odds, multiplier), MEMBER_LANES(odds, shift),
                     ROUNDS_TWICE(p), p->grid);
  const int32_t step = p->out.channel_step;
  if (step == 1) {
    vstrbq_s16((int8_t *)out + o, vmovntq_s32(vreinterpretq_s16_s32(even), odd));
  } else {
    vstrbq_scatter_offset_s32((int8_t *)out + o * step, lane_offsets(2 * step), even);
    vstrbq_scatter_offset_s32((int8_t *)out + (o + 1) * step, lane_offsets(2 * step), odd);
  }
}

/* If the channels are not a multiple of eight, the last eight overlap those before them. The
 * windows of a row that reach over neither side of the input all use one list of taps. */
APART void depthwise_in_lanes(const struct product *layer, int32_t in_fours, const uint8_t *in,
                              uint8_t *out) {
  if (in_fours < 8) {
    depthwise(layer, in_fours, in, out);
    return;
  }
  const struct product copy = *layer, *const p = &copy; /* no store can change a copy */
  const struct window *const w = &p->window;
  const int32_t last_inside = p->in.width - 1 - (w->kernel.x - 1) * w->dilation.x;
  for (int32_t y = 0; y < p->out.height; ++y) {
    struct tap taps[MOST_TAPS];
    int32_t count = 0;
    const uint8_t *moved = in;
    for (int32_t x = 0, left = -w->padding.x; x < p->out.width; ++x, left += w->stride.x) {
      if (x > 0 && left >= w->stride.x && left <= last_inside) {
        moved += w->stride.x * p->in.column_step;
      } else {
        count = list_taps(layer, y, x, taps) - taps;
        moved = in;
      }
      for (int32_t o = 0; o < p->groups; o += 8) {
        eight_channels(p, taps, count, o < p->groups - 8 ? o : p->groups - 8, moved,
                       out + PLACE(p->out, 0, y, x));
      }
    }
  }
}
#define depthwise depthwise_in_lanes
#endif
