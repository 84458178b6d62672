/* Flash: 620 bytes. */
#include "grouped.h"

/* Along one side of the input: the place that an output reads with one tap of the kernel. It
 * returns -1 if that is padding, or lies between two inputs of a deconvolution. */
static int32_t place_under_tap(const struct grouped *p, int32_t output, int32_t tap_offset,
                               int32_t stride, int32_t size) {
  int32_t place = output * stride + tap_offset;
  if (p->is_transposed) {
    place = output - tap_offset;
    place = place >= 0 && place % stride == 0 ? place / stride : -1;
  }
  return place >= 0 && place < size ? place : -1;
}

/* Copies each window to `patch`, in the order of a filter's weights. */
static void grouped_gathered(const struct grouped *layer, grouped_pixel *pixel, uint8_t *patch,
                             const uint8_t *in, uint8_t *out) {
  FETCH(struct grouped, p, layer);
  const struct window *w = &p->window;
  const int32_t channels = p->in.channels, taps = w->kernel.y * w->kernel.x;
  for (int32_t part = 0; part < p->parts; ++part) {
    for (int32_t at = 0; at < p->out.height * p->out.width; ++at) {
      const int32_t y = at / p->out.width, x = at % p->out.width;
      memset(patch, p->in_zero_point, (size_t)p->filter_size);
      for (int32_t ky = 0; ky < w->kernel.y; ++ky) {
        const int32_t row =
            place_under_tap(p, y, ky * w->dilation.y - w->padding.y, w->stride.y, p->in.height);
        for (int32_t kx = 0; row >= 0 && kx < w->kernel.x; ++kx) {
          const int32_t column =
              place_under_tap(p, x, kx * w->dilation.x - w->padding.x, w->stride.x, p->in.width);
          if (column < 0) continue;
          const uint8_t *const from = in + PLACE(p->in, part * channels, row, column);
          uint8_t *const to = patch + ky * w->kernel.x + kx;
          for (int32_t c = 0, step = p->in.channel_step; c < channels; ++c)
            to[c * taps] = from[c * step];
        }
      }
      pixel(p, part, patch, out + PLACE(p->out, 0, y, x));
    }
  }
}
