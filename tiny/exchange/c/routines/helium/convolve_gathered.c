#include "../fast/convolve_gathered.c"
#include "vectors.h"

#ifdef HELIUM
enum { LONGEST_PATCH_ROW = 24 }; /* enough for seven columns of three channels */

/* Sets to[i] = from[offsets[i]] for each i below `count`, four codes at a time. */
INLINED void gather_codes(uint8_t *to, const uint8_t *from, const int32_t *offsets, int32_t count) {
  __asm__ volatile(
      "dlstp.32 lr, %[count]\n"
      "1: vldrw.u32 q0, [%[offsets]], #16\n"
      "vldrb.u32 q1, [%[from], q0]\n"
      "vstrb.32 q1, [%[to]], #4\n"
      "letp lr, 1b"
      : [to] "+&l"(to), [offsets] "+&r"(offsets)
      : [from] "r"(from), [count] "r"(count)
      : "q0", "q1", "lr", "memory");
}

/* In a window that needs no padding, the codes of each row are at the same offsets. */
APART void convolve_gathered_in_lanes(const struct product *p, filter_bank *filters, uint8_t *patch,
                                      const uint8_t *in, uint8_t *out) {
  (void)convolve_gathered;
  const struct window *const w = &p->window;
  const int32_t length = p->in.channels * w->kernel.x, size = length * w->kernel.y;
  const int32_t down = w->dilation.y * p->in.row_step;
  const int32_t last_top = p->in.height - 1 - (w->kernel.y - 1) * w->dilation.y;
  const int32_t last_left = p->in.width - 1 - (w->kernel.x - 1) * w->dilation.x;
  int32_t offsets[LONGEST_PATCH_ROW];
  for (int32_t i = 0; i < length && i < LONGEST_PATCH_ROW; ++i) {
    offsets[i] = PLACE(p->in, i / w->kernel.x, 0, i % w->kernel.x * w->dilation.x);
  }
  struct run run = {patch, patch + (size + 3) / 4 * 4};
  for (int32_t y = 0, top = -w->padding.y; y < p->out.height; ++y, top += w->stride.y) {
    const int is_quick =
        p->groups == 1 && length <= LONGEST_PATCH_ROW && top >= 0 && top <= last_top;
    for (int32_t x = 0, left = -w->padding.x; x < p->out.width; ++x, left += w->stride.x) {
      if (!is_quick || left < 0 || left > last_left) {
        gathered_pixel(p, filters, y, x, patch, in, out);
        continue;
      }
      for (int32_t to = 0, from = PLACE(p->in, 0, top, left); to < size;
           to += length, from += down) {
        gather_codes(patch + to, in + from, offsets, length);
      }
      filters(p, 0, &run, &run + 1, 1, out + PLACE(p->out, 0, y, x));
    }
  }
}
#define convolve_gathered convolve_gathered_in_lanes
#endif
