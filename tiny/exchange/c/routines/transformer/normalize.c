/* Flash: 800 bytes. */
#include "../grid.h"
#include "steps.h"

struct norm_channel {
  int32_t multiplier, bias;
};

/* Layer norm or RMS norm, over the channels of each step. With z = (x - mean) / deviation, a code
 * is zero_point + (z * 2^12 * multiplier + bias) / 2^shift. That sum stays under 2^30. */
struct normalization {
  int64_t epsilon;
  int32_t channels, steps;
  struct strides in, out;
  uint8_t subtracts_mean, in_zero_point, shift;
  struct grid grid;
  const struct norm_channel *weights;
};

/* The largest integer whose square is at most `value`. Each pass finds one bit of it. */
static uint32_t whole_root(uint64_t value) {
  uint32_t root = 0;
  for (uint32_t bit = (uint32_t)1 << 30; bit > 0; bit >>= 1) {
    if ((uint64_t)(root | bit) * (root | bit) <= value) root |= bit;
  }
  return root;
}

/* Writes the codes of one step. */
static void write_normalized(const struct normalization *n, const uint8_t *in, int32_t centre,
                             int32_t factor, int32_t offset, uint8_t *out) {
  const int32_t count = n->channels, in_stride = n->in.channel, out_stride = n->out.channel;
  const int shift = n->shift;
  const struct grid grid = n->grid;
  const struct norm_channel *const weights = n->weights;
  for (int32_t c = 0; c < count; ++c) {
    FETCH(struct norm_channel, weight, &weights[c]);
    const int32_t fine_z = (in[c * in_stride] - centre) * factor + (512 - offset);
    const int32_t scaled = SHIFTED(fine_z, 10) * weight->multiplier + weight->bias;
    const int32_t code = grid.zero_point + SHIFTED(scaled + ((int32_t)1 << (shift - 1)), shift);
    out[c * out_stride] = CLAMPED(code, grid);
  }
}

static void normalize(const struct normalization *layer, const uint8_t *in, uint8_t *out) {
  FETCH(struct normalization, n, layer);
  const int32_t count = n->channels, in_stride = n->in.channel;
  for (int32_t step = 0; step < n->steps; ++step) {
    const uint8_t *const codes = in + step * n->in.step;
    int32_t sum = 0, squares = 0;
    for (int32_t c = 0; c < count; ++c) {
      const int32_t centred = codes[c * in_stride] - n->in_zero_point;
      sum += centred;
      squares += centred * centred;
    }
    if (!n->subtracts_mean) sum = 0;

    /* `spread` is count^2 * the variance, and `factor` is 2^22 / the deviation. */
    const int64_t spread = (int64_t)count * squares - (int64_t)sum * sum;
    const int64_t ratio =
        ((int64_t)count << 30) / whole_root((uint64_t)(spread * 65536 + n->epsilon));
    const int32_t factor = ratio < 0x40000000 ? (int32_t)ratio : 0x40000000;
    /* The mean is `centre` and a fraction of a code. `offset` is that fraction times the factor. */
    const int32_t centre = n->in_zero_point + sum / count;
    const int32_t offset = (int32_t)((int64_t)(sum % count) * factor / count);

    write_normalized(n, codes, centre, factor, offset, out + step * n->out.step);
  }
}
