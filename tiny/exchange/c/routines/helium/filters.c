#include "tiles.h"

#ifdef HELIUM
/* Computes the one to three filters that remain after the last four. */
APART void last_filters_BITS(const struct product *p, const struct filter *f,
                             const struct run *runs, const struct run *end, const uint8_t *tile,
                             uint32_t total, uint8_t *out) {
  const int left = (int)(p->out.channels & 3);
  for (int i = 0; i < left; ++i) {
    const uint32_t sum = sum_one_in_lanes(BITS, runs, end, tile, i, left);
    out[i * p->out.channel_step] = code_of_sum(sum, total, f + i, p->grid);
  }
}

/* A filter_bank. The sums of four filters become the lanes of one vector, and are converted to
 * codes together, with the formula of code_of_sum. */
static void filters_BITS(const struct product *p, int32_t group, struct run *runs,
                         const struct run *end, int32_t pixels, uint8_t *out) {
  const uint8_t *const tiles = p->weights + group * p->group_bytes;
  const struct filter *const filters = p->filters + group * p->out.channels;
  const int left = (int)(p->out.channels & 3), twice = ROUNDS_TWICE(p);
  const int32_t fours = p->out.channels - left;
  const struct grid grid = p->grid;
  const int32_t step = p->out.channel_step, stride = p->window.stride.x * p->in.column_step;
  const uint32x4_t offsets = lane_offsets(step);
  out += group * p->out.channels * step;
  for (;; out += p->out.column_step) {
    const uint32_t total = total_in_lanes(runs, end);
    const uint8_t *tile = tiles;
    uint8_t *code = out;
    uint32x4_t four = four_filters(filters, 1);
    for (uint8_t *const stop = code + fours * step; code != stop; code += 4 * step) {
      uint32x4_t sums = sum_four_in_lanes(BITS, runs, end, &tile);
      const int32x4_t shifts = MEMBER_LANES(four, shift);
      const uint32x4_t zero_points =
          vshrq_n_u32(vshlq_n_u32(vreinterpretq_u32_s32(shifts), 16), 24);
      sums = vmlaq_n_u32(sums, zero_points, -total);
      sums = vaddq_u32(sums, vreinterpretq_u32_s32(MEMBER_LANES(four, bias)));
      const int32x4_t codes = filter_codes(vreinterpretq_s32_u32(sums),
                                           MEMBER_LANES(four, multiplier), shifts, twice, grid);
      vstrbq_scatter_offset_s32((int8_t *)code, offsets, codes);
      four = vaddq_n_u32(four, 4 * sizeof *filters);
    }
    if (left > 0) last_filters_BITS(p, filters + fours, runs, end, tile, total, code);
    if (--pixels == 0) return;
    for (struct run *run = runs; run != end; ++run) {
      run->first += stride;
      run->end += stride;
    }
  }
}
#endif
