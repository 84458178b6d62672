/* Flash: 520 bytes. */
#include "runs.h"
#include "taps.h"

/* Copies the window of one output pixel to `patch`, as rows x channels x columns, so that it is one
 * run. Then computes that pixel. */
INLINED void gathered_pixel(const struct product *p, filter_bank *filters, int32_t y, int32_t x,
                            uint8_t *patch, const uint8_t *in, uint8_t *out) {
  const struct size kernel = p->window.kernel;
  const int32_t channels = p->in.channels, size = kernel.y * channels * kernel.x;
  const int32_t down = p->window.dilation.y * p->in.row_step;
  const int32_t across = p->window.dilation.x * p->in.column_step;
  struct run run = {patch, patch + (size + 3) / 4 * 4};
  struct span rows, columns;
  find_taps(p, y, x, &rows, &columns);
  const int32_t width = columns.end - columns.first;
  const int32_t height = width > 0 ? rows.end - rows.first : 0;
  if (width < kernel.x || height < kernel.y) memset(patch, p->in_zero_point, (size_t)size);
  for (int32_t group = 0; group < p->groups; ++group) {
    int32_t from = PLACE(p->in, group * channels, rows.at, columns.at);
    int32_t to = rows.first * channels * kernel.x + columns.first;
    for (int32_t row = 0; row < height; ++row, from += down) {
      for (int32_t c = 0; c < channels; ++c, to += kernel.x) {
        const uint8_t *const codes = in + from + c * p->in.channel_step;
        for (int32_t kx = 0; kx < width; ++kx) patch[to + kx] = codes[kx * across];
      }
    }
    filters(p, group, &run, &run + 1, 1, out + PLACE(p->out, 0, y, x));
  }
}

/* A convolution for an input that has few channels, or whose channels are far apart in memory. */
static void convolve_gathered(const struct product *layer, filter_bank *filters, uint8_t *patch,
                              const uint8_t *in, uint8_t *out) {
  FETCH(struct product, p, layer);
  for (int32_t y = 0; y < p->out.height; ++y) {
    for (int32_t x = 0; x < p->out.width; ++x) gathered_pixel(p, filters, y, x, patch, in, out);
  }
}
