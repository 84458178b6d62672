/* Flash: 380 bytes. */
#include "runs.h"

/* A tap is one position in the kernel. The input's channels under each tap form a run, which is
 * read without copying. A tap outside the input reads `padding` instead, which is filled with the
 * zero point. Runs that are neighbours in memory are joined. The windows of a row that need no
 * padding all use one list of runs, which is moved along the row. */
static void convolve(const struct product *layer, filter_bank *filters, uint8_t *padding,
                     const uint8_t *in, uint8_t *out) {
  FETCH(struct product, p, layer);
  const struct window *w = &p->window;
  const int32_t length = (p->in.channels + 3) / 4 * 4;
  if (padding) memset(padding, p->in_zero_point, (size_t)length);
  const int32_t reach = (w->kernel.x - 1) * w->dilation.x - w->padding.x;
  int32_t inside_end = p->out.width; /* the windows before this x end inside the right edge */
  while ((inside_end - 1) * w->stride.x + reach >= p->in.width) --inside_end;

  for (int32_t group = 0; group < p->groups; ++group, in += p->in.channels) {
    for (int32_t y = 0; y < p->out.height; ++y) {
      for (int32_t x = 0, pixels; x < p->out.width; x += pixels) {
        struct run runs[MOST_TAPS], *end = runs;
        const uint8_t *reached = 0;
        pixels = inside_end - x;
        int32_t row = y * w->stride.y - w->padding.y;
        for (int32_t ky = 0; ky < w->kernel.y; ++ky, row += w->dilation.y) {
          int32_t column = x * w->stride.x - w->padding.x;
          for (int32_t kx = 0; kx < w->kernel.x; ++kx, column += w->dilation.x) {
            const uint8_t *first = padding;
            if ((uint32_t)row < (uint32_t)p->in.height &&
                (uint32_t)column < (uint32_t)p->in.width) {
              first = in + PLACE(p->in, 0, row, column);
            } else {
              pixels = 1;
            }
            if (first != reached) end++->first = first;
            end[-1].end = reached = first + length;
          }
        }
        filters(p, group, runs, end, pixels, out + PLACE(p->out, 0, y, x));
      }
    }
  }
}
