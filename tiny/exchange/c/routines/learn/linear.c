/* Flash: 900 bytes. */
#include "../rescale.h"
#include "../windows.h"
#include "gradient.h"

/* A pace is a positive factor, multiplier / 2^shift. */
struct pace {
  int16_t multiplier, shift;
};

/* The constants of one output channel. A gradient times a pace and the learning rate is the change
 * of a weight or of the bias. */
struct channel {
  int32_t first_bias, multiplier;
  uint8_t shift;
  int8_t weight_zero_point;
  struct pace weight_pace, bias_pace;
};

/* A layer with weights that the backward pass goes through. The size of its weights is filters x
 * input channels of one group x height x width. If the layer learns, they are in `weights`, in RAM.
 * Otherwise they are in `fixed_weights`. */
struct linear {
  struct shape in, out, in_gradient, out_gradient;
  struct window window;
  int32_t groups;
  uint8_t is_transposed, in_zero_point;
  struct grid grid;
  const struct channel *channels;
  const int8_t *fixed_weights;
  int8_t *weights, *low_bytes;
  int32_t *biases;
};

/* Returns the input row or column that the output `at` reads at one position of the kernel, or -1
 * if there is none. */
static int32_t under_tap(const struct linear *p, int32_t at, int32_t stride, int32_t offset,
                         int32_t size) {
  int32_t place = at * stride + offset;
  if (p->is_transposed)
    place = at >= offset && (at - offset) % stride == 0 ? (at - offset) / stride : -1;
  return place >= 0 && place < size ? place : -1;
}

enum pass { OUTPUT, INPUT_GRADIENT, WEIGHT_GRADIENT };

/* All three passes visit the same pairs of an input and a weight, for one output. OUTPUT returns
 * the sum of their products. INPUT_GRADIENT adds gradient * weight to the input's entry in `sums`.
 * WEIGHT_GRADIENT adds gradient * input to the weight's entry in `sums`. */
static accumulator meet_pairs(const struct linear *p, enum pass pass, const uint8_t *in, int32_t o,
                              int32_t y, int32_t x, int32_t weight_zero_point, int32_t gradient) {
  const struct window *w = &p->window;
  const int32_t count = p->in.channels / p->groups, taps = w->kernel.y * w->kernel.x;
  const int32_t first = o / (p->out.channels / p->groups) * count, step = p->in.channel_step;
  const int32_t zero_point = p->in_zero_point;
  const int8_t *filter = (p->weights ? p->weights : p->fixed_weights) + o * count * taps;
  accumulator sum = 0;
  for (int32_t ky = 0; ky < w->kernel.y; ++ky) {
    const int32_t row =
        under_tap(p, y, w->stride.y, ky * w->dilation.y - w->padding.y, p->in.height);
    for (int32_t kx = 0; row >= 0 && kx < w->kernel.x; ++kx) {
      const int32_t column =
          under_tap(p, x, w->stride.x, kx * w->dilation.x - w->padding.x, p->in.width);
      if (column < 0) continue;
      const int32_t tap = ky * w->kernel.x + kx;
      const uint8_t *codes = in + PLACE(p->in, first, row, column);
#define WEIGHT(at) ((p->weights ? filter[at] : (int8_t)BYTE_AT(&filter[at])) - weight_zero_point)
      for (int32_t c = 0; pass == OUTPUT && c < count; ++c) {
        sum += (codes[c * step] - zero_point) * WEIGHT(c * taps + tap);
      }
      for (int32_t c = 0; pass == INPUT_GRADIENT && c < count; ++c) {
        sums[PLACE(p->in_gradient, first + c, row, column)] += gradient * WEIGHT(c * taps + tap);
      }
      for (int32_t c = 0; pass == WEIGHT_GRADIENT && c < count; ++c) {
        sums[c * taps + tap] += gradient * (codes[c * step] - zero_point);
      }
#undef WEIGHT
    }
  }
  return sum;
}

static void run_linear(const struct linear *layer, const uint8_t *in, uint8_t *out) {
  FETCH(struct linear, p, layer);
  for (int32_t o = 0; o < p->out.channels; ++o) {
    FETCH(struct channel, f, &p->channels[o]);
    const int32_t bias = p->biases ? p->biases[o] : f->first_bias;
    for (int32_t y = 0; y < p->out.height; ++y) {
      for (int32_t x = 0; x < p->out.width; ++x) {
        const accumulator sum = bias + meet_pairs(p, OUTPUT, in, o, y, x, f->weight_zero_point, 0);
        out[PLACE(p->out, o, y, x)] = to_code(sum, f->multiplier, f->shift, &p->grid);
      }
    }
  }
}

/* Runs one of the two backward passes for filter `o`. Outputs whose gradient is 0 are skipped.
 * Returns the sum of the filter's output gradients, which is the gradient of its bias. */
static int32_t go_back(const struct linear *p, enum pass pass, const uint8_t *in, int32_t o,
                       const struct gradient *from) {
  FETCH(struct channel, f, &p->channels[o]);
  int32_t sum = 0;
  for (int32_t y = 0; y < p->out.height; ++y) {
    for (int32_t x = 0; x < p->out.width; ++x) {
      const int32_t code = from->codes[PLACE(p->out_gradient, o, y, x)];
      if (code != 0) meet_pairs(p, pass, in, o, y, x, f->weight_zero_point, code);
      sum += code;
    }
  }
  return sum;
}
