/* Flash: 900 bytes. */
#include "filters.h"

/* Padding has the real value 0. It adds nothing to a sum, so it is skipped. */
static void convolve(const struct product *layer, const uint8_t *in, uint8_t *out) {
  FETCH(struct product, p, layer);
  const struct window *w = &p->window;
  const int32_t channels = p->in.channels / p->groups, filters = p->out.channels / p->groups;
  const int32_t step = p->in.channel_step, taps = w->kernel.y * w->kernel.x;
  for (int32_t o = 0; o < p->out.channels; ++o) {
    FETCH(struct filter, f, &p->filters[o]);
    const uint8_t *group = in + o / filters * channels * step;
    for (int32_t y = 0; y < p->out.height; ++y) {
      for (int32_t x = 0; x < p->out.width; ++x) {
        accumulator sum = f->bias;
        for (int32_t ky = 0; ky < w->kernel.y; ++ky) {
          const int32_t row = y * w->stride.y - w->padding.y + ky * w->dilation.y;
          if (row < 0 || row >= p->in.height) continue;
          for (int32_t kx = 0; kx < w->kernel.x; ++kx) {
            const int32_t column = x * w->stride.x - w->padding.x + kx * w->dilation.x;
            if (column < 0 || column >= p->in.width) continue;
            const uint8_t *codes = group + PLACE(p->in, 0, row, column);
            const int8_t *weights = p->weights + o * channels * taps + ky * w->kernel.x + kx;
            for (int32_t c = 0; c < channels; ++c) {
              sum += (int32_t)(codes[c * step] - p->in_zero_point) *
                     (WEIGHT_AT(&weights[c * taps]) - f->weight_zero_point);
            }
          }
        }
        out[PLACE(p->out, o, y, x)] = to_code(sum, f->multiplier, f->shift, &p->grid);
      }
    }
  }
}
