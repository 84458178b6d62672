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
 * The vector `sums` holds the inputs until the end. */
#define FOR_RUNS(set_up, next_tile, body)                                                   \
  __asm__(set_up                                                                            \
          "0: ldrd %[x], lr, [%[run]], #8\n"                                                \
          "sub lr, lr, %[x]\n"                                                              \
          "mov %[tile], %[next]\n"                                                          \
          "add %[next], %[next], " next_tile                                                \
          "\n"                                                                              \
          "dlstp.8 lr, lr\n"                                                                \
          "1: vldrb.u8 %q[sums], [%[x]], #16\n" body                                        \
          "letp lr, 1b\n"                                                                   \
          "cmp %[run], %[end]\n"                                                            \
          "bne 0b\n"                                                                        \
          "vmov %q[sums][2], %q[sums][0], %[a], %[c]\n"                                     \
          "vmov %q[sums][3], %q[sums][1], %[b], %[d]"                                       \
          : [sums] "=&w"(sums), [a] "+&Te"(a), [b] "+&Te"(b), [c] "+&Te"(c), [d] "+&Te"(d), \
            [run] "+&r"(run), [next] "+&r"(*tiles), [x] "=&r"(x), [tile] "=&r"(tile)        \
          : [end] "r"(end)                                                                  \
          : "q0", "q1", "q2", "q3", "lr", "cc", "memory")

/* For four filters, sums the products of codes and weights, without subtracting zero points. Moves
 * `*tiles` on to the next four filters. */
INLINED uint32x4_t sum_four_in_lanes(int bits, const struct run *run, const struct run *end,
                                     const uint8_t **tiles) {
  uint32_t a = 0, b = 0, c = 0, d = 0;
  const uint8_t *x, *tile;
  uint32x4_t sums;
  if (bits == 8) {
    FOR_RUNS("", "lr, lsl #2",
             "vld40.32 {q0, q1, q2, q3}, [%[tile]]\n"
             "vld41.32 {q0, q1, q2, q3}, [%[tile]]\n"
             "vld42.32 {q0, q1, q2, q3}, [%[tile]]\n"
             "vld43.32 {q0, q1, q2, q3}, [%[tile]]!\n"
             "vmladava.u8 %[a], %q[sums], q0\n"
             "vmladava.u8 %[b], %q[sums], q1\n"
             "vmladava.u8 %[c], %q[sums], q2\n"
             "vmladava.u8 %[d], %q[sums], q3\n");
  } else if (bits == 4) {
    FOR_RUNS("vmov.i8 q3, #15\n", "lr, lsl #1",
             "vld20.32 {q0, q1}, [%[tile]]\n"
             "vld21.32 {q0, q1}, [%[tile]]!\n"
             "vand q2, q0, q3\n    vmladava.u8 %[a], %q[sums], q2\n"
             "vshr.u8 q2, q0, #4\n vmladava.u8 %[b], %q[sums], q2\n"
             "vand q2, q1, q3\n    vmladava.u8 %[c], %q[sums], q2\n"
             "vshr.u8 q2, q1, #4\n vmladava.u8 %[d], %q[sums], q2\n");
  } else {
    FOR_RUNS("vmov.i8 q3, #3\n", "lr",
             "vldrb.u8 q0, [%[tile]], #16\n"
             "vand q2, q0, q3\n vmladava.u8 %[a], %q[sums], q2\n"
             "vshr.u8 q2, q0, #2\n vand q2, q2, q3\n vmladava.u8 %[b], %q[sums], q2\n"
             "vshr.u8 q2, q0, #4\n vand q2, q2, q3\n vmladava.u8 %[c], %q[sums], q2\n"
             "vshr.u8 q2, q0, #6\n vmladava.u8 %[d], %q[sums], q2\n");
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
