#pragma once
#include "../fast/runs.h"
#include "product.h"

#ifdef HELIUM
/* These loops take 16 inputs at a time. They are assembly, because GCC 12 does not write such loops
 * by itself. DLSTP starts a loop over the bytes of a run, and LETP ends it. In the last round, the
 * lanes beyond the run are off. VMLADAVA multiplies 16 pairs of bytes, and adds all products to one
 * sum.
 *
 * The weights are the same tiles as on other processors. VLD4 reads four 8-bit tiles, and deals out
 * their words to four vectors, so each vector gets 16 weights of one filter. VLD2 does the same for
 * 4-bit tiles. Both always read whole vectors, so an array of weights may end in spare bytes.
 *
 * The registers are named here, because a compiler cannot always find so many by itself. r0, r2, r8
 * and r12 are the four sums. r1 points to the inputs, and r3 to the tiles. The vector `sums` holds
 * the inputs until the end. */
#define FOR_RUNS(set_up, bytes_of_tiles, body)                         \
  __asm__(set_up                                                       \
          "movs r0, #0\n movs r2, #0\n mov r8, #0\n mov r12, #0\n"     \
          "0: ldrd r1, lr, [%[run]], #8\n"                             \
          "sub lr, lr, r1\n"                                           \
          "mov r3, %[next]\n"                                          \
          "add %[next], %[next], " bytes_of_tiles                      \
          "\n"                                                         \
          "dlstp.8 lr, lr\n"                                           \
          "1: vldrb.u8 %q[sums], [r1], #16\n" body                     \
          "letp lr, 1b\n"                                              \
          "cmp %[run], %[end]\n"                                       \
          "bne 0b\n"                                                   \
          "vmov %q[sums][2], %q[sums][0], r0, r8\n"                    \
          "vmov %q[sums][3], %q[sums][1], r2, r12"                     \
          : [sums] "=&w"(sums), [run] "+&r"(run), [next] "+&r"(*tiles) \
          : [end] "r"(end)                                             \
          : "r0", "r1", "r2", "r3", "r8", "r12", "lr", "q0", "q1", "q2", "q3", "cc", "memory")

/* For four filters, sums the products of codes and weights, without subtracting zero points. Moves
 * `*tiles` on to the next four filters. */
INLINED uint32x4_t sum_four_in_lanes(int bits, const struct run *run, const struct run *end,
                                     const uint8_t **tiles) {
  uint32x4_t sums;
  if (bits == 8) {
    FOR_RUNS("", "lr, lsl #2",
             "vld40.32 {q0, q1, q2, q3}, [r3]\n"
             "vld41.32 {q0, q1, q2, q3}, [r3]\n"
             "vld42.32 {q0, q1, q2, q3}, [r3]\n"
             "vld43.32 {q0, q1, q2, q3}, [r3]!\n"
             "vmladava.u8 r0, %q[sums], q0\n"
             "vmladava.u8 r2, %q[sums], q1\n"
             "vmladava.u8 r8, %q[sums], q2\n"
             "vmladava.u8 r12, %q[sums], q3\n");
  } else if (bits == 4) {
    FOR_RUNS("vmov.i8 q3, #15\n", "lr, lsl #1",
             "vld20.32 {q0, q1}, [r3]\n"
             "vld21.32 {q0, q1}, [r3]!\n"
             "vand q2, q0, q3\n    vmladava.u8 r0, %q[sums], q2\n"
             "vshr.u8 q2, q0, #4\n vmladava.u8 r2, %q[sums], q2\n"
             "vand q2, q1, q3\n    vmladava.u8 r8, %q[sums], q2\n"
             "vshr.u8 q2, q1, #4\n vmladava.u8 r12, %q[sums], q2\n");
  } else {
    FOR_RUNS("vmov.i8 q3, #3\n", "lr",
             "vldrb.u8 q0, [r3], #16\n"
             "vand q2, q0, q3\n vmladava.u8 r0, %q[sums], q2\n"
             "vshr.u8 q2, q0, #2\n vand q2, q2, q3\n vmladava.u8 r2, %q[sums], q2\n"
             "vshr.u8 q2, q0, #4\n vand q2, q2, q3\n vmladava.u8 r8, %q[sums], q2\n"
             "vshr.u8 q2, q0, #6\n vmladava.u8 r12, %q[sums], q2\n");
  }
  return sums;
}

/* The sum of all codes in a list of runs. */
INLINED uint32_t total_in_lanes(const struct run *run, const struct run *end) {
  uint32_t total = 0;
  do {
    const uint8_t *x = run->first;
    __asm__(
        "dlstp.8 lr, %[count]\n"
        "1: vldrb.u8 q0, [%[x]], #16\n"
        "vaddva.u8 %[total], q0\n"
        "letp lr, 1b"
        : [total] "+Te"(total), [x] "+&r"(x)
        : [count] "r"(run->end - x)
        : "q0", "lr", "memory");
  } while (++run != end);
  return total;
}

/* The sum for one of the `left` filters that remain after the last four. Their tiles are shorter,
 * so the filter's words are picked out one by one. */
INLINED uint32_t sum_one_in_lanes(int bits, const struct run *run, const struct run *end,
                                  const uint8_t *tile, int filter, int left) {
  const int32_t words = (left * bits + 7) / 8;
  const uint32x4_t offsets = lane_offsets(4 * words);
  uint32_t sum = 0;
  tile += filter * bits / 8 * 4;
  do {
    const int32_t count = run->end - run->first;
    for (int32_t i = 0; i < count; i += 16) {
      const mve_pred16_t lanes = vctp8q((uint32_t)(count - i));
      const void *const first = tile + i * words;
      uint8x16_t weights =
          vreinterpretq_u8_u32(vldrwq_gather_offset_z_u32((const uint32_t *)first, offsets, lanes));
      if (bits < 8) {
        weights = vandq_u8(vshlq_r_u8(weights, -(filter * bits & 7)),
                           vdupq_n_u8((uint8_t)((1 << bits) - 1)));
      }
      sum = vmladavaq_u8(sum, vldrbq_z_u8(run->first + i, lanes), weights);
    }
    tile += count * words;
  } while (++run != end);
  return sum;
}
#endif
