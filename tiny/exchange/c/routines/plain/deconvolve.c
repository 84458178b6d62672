/* Flash: 950 bytes. */
#include "filters.h"

/* In a deconvolution, each input adds the kernel, times its own value, to an area of the output.
 * This loop goes the other way: for each output, it finds the inputs whose areas cover it. So it
 * needs no buffer of sums. */
static void deconvolve(const struct product *layer, const uint8_t *in, uint8_t *out) {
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
          const int32_t down = y + w->padding.y - ky * w->dilation.y, row = down / w->stride.y;
          if (down < 0 || down % w->stride.y != 0 || row >= p->in.height) continue;
          for (int32_t kx = 0; kx < w->kernel.x; ++kx) {
            const int32_t across = x + w->padding.x - kx * w->dilation.x;
            const int32_t column = across / w->stride.x;
            if (across < 0 || across % w->stride.x != 0 || column >= p->in.width) continue;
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
