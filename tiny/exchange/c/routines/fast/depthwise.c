/* Flash: 900 bytes. */
#include "taps.h"

/* One position of the kernel that lies inside the input: the offsets of its codes and its
 * weights. */
struct tap {
  int32_t codes, weights;
};

/* Lists the taps of one output pixel, and returns the end of the list. */
INLINED struct tap *list_taps(const struct product *p, int32_t y, int32_t x, struct tap *end) {
  const int32_t filters = p->groups * p->out.channels;
  struct span rows, columns;
  find_taps(p, y, x, &rows, &columns);
  const int32_t across = p->window.dilation.x * p->in.column_step;
  for (int32_t ky = rows.first; ky < rows.end; ++ky, rows.at += p->window.dilation.y) {
    int32_t codes = PLACE(p->in, 0, rows.at, columns.at);
    int32_t weights = (ky * p->window.kernel.x + columns.first) * filters;
    for (int32_t left = columns.end - columns.first; left > 0; --left, ++end) {
      end->codes = codes;
      end->weights = weights;
      codes += across;
      weights += filters;
    }
  }
  return end;
}

/* Computes the sums of four neighbouring channels. Their weights must have the same zero point. */
APART void sum_channels(const struct tap *tap, const struct tap *end, const uint8_t *in,
                        const uint8_t *weights, const uint8_t *zero_points, int32_t *sums) {
  int32_t a = 0, b = 0, c = 0, d = 0;
#ifdef __ARM_FEATURE_SIMD32
  /* UXTAB16 subtracts the zero point from two codes at once. */
  const uint32_t less_x = (uint16_t)-zero_points[0] * 0x10001u;
  const uint32_t less_w = (uint16_t)-zero_points[1] * 0x10001u;
  for (; tap != end; ++tap) {
    const uint32_t x = word_at(in + tap->codes), w = word_at(weights + tap->weights);
    const uint32_t x_even = uxtab16(less_x, x), w_even = uxtab16(less_w, w);
    a += (int16_t)x_even * (int16_t)w_even;
    c += (int16_t)(x_even >> 16) * (int16_t)(w_even >> 16);
    const uint32_t x_odd = uxtab16_odd(less_x, x), w_odd = uxtab16_odd(less_w, w);
    b += (int16_t)x_odd * (int16_t)w_odd;
    d += (int16_t)(x_odd >> 16) * (int16_t)(w_odd >> 16);
  }
#else
  const int32_t x_zero = zero_points[0], w_zero = zero_points[1];
  for (; tap != end; ++tap) {
    const uint8_t *x = in + tap->codes, *w = weights + tap->weights;
    a += (x[0] - x_zero) * (BYTE_AT(w) - w_zero);
    b += (x[1] - x_zero) * (BYTE_AT(w + 1) - w_zero);
    c += (x[2] - x_zero) * (BYTE_AT(w + 2) - w_zero);
    d += (x[3] - x_zero) * (BYTE_AT(w + 3) - w_zero);
  }
#endif
  sums[0] = a;
  sums[1] = b;
  sums[2] = c;
  sums[3] = d;
}

/* A convolution in which each filter reads only one input channel. The weights are stored as taps x
 * filters. The first `in_fours` filters are computed four at a time. */
static void depthwise(const struct product *layer, int32_t in_fours, const uint8_t *in,
                      uint8_t *out) {
  FETCH(struct product, p, layer);
  FETCH(struct filter, first, p->filters);
  const uint8_t zero_points[2] = {p->in_zero_point, first->weight_zero_point};
  const struct grid grid = p->grid;
  const int32_t step = p->out.channel_step;
  for (int32_t y = 0; y < p->out.height; ++y) {
    for (int32_t x = 0; x < p->out.width; ++x) {
      struct tap taps[MOST_TAPS];
      const struct tap *const end = list_taps(p, y, x, taps);
      const struct filter *next = p->filters;
      int32_t o = 0, at = PLACE(p->out, 0, y, x);
      for (; o < in_fours; o += 4) {
        int32_t sums[4];
        sum_channels(taps, end, in + o, p->weights + o, zero_points, sums);
        for (const int32_t *sum = sums; sum != sums + 4; ++sum, ++next, at += step) {
          FETCH(struct filter, f, next);
          out[at] = filter_code(*sum + f->bias, f, grid);
        }
      }
      for (int32_t group = o; group < p->groups; ++group) {
        const uint8_t *codes = in + group * p->in.channel_step;
        for (int32_t k = 0; k < p->out.channels; ++k, ++o, ++next, at += step) {
          FETCH(struct filter, f, next);
          int32_t sum = f->bias;
          for (const struct tap *tap = taps; tap != end; ++tap) {
            sum += (int32_t)(codes[tap->codes] - p->in_zero_point) *
                   (BYTE_AT(p->weights + o + tap->weights) - f->weight_zero_point);
          }
          out[at] = filter_code(sum, f, grid);
        }
      }
    }
  }
}
