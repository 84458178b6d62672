#pragma once
#include "../rescale.h"
#include "../windows.h"
#include "layout.h"

struct grouped_filter {
  int32_t bias, multiplier;
  uint8_t shift;
};

/* A layer whose weights are in groups. `in` and `out` count the channels of one of its `parts`.
 * A convolution has several parts if each of its filters reads only some of the channels. */
struct grouped {
  struct shape in, out;
  struct window window;
  int32_t parts, filter_size, group_size, row_bytes;
  uint8_t is_transposed, in_zero_point;
  struct grid grid;
  const uint8_t *weights;
  const struct grouped_filter *filters;
};

/* Computes one output pixel of one part. `x` has the codes under the window, in the order of a
 * filter's weights. There is one such function for each bit width. */
typedef void grouped_pixel(const struct grouped *p, int32_t part, const uint8_t *x, uint8_t *out);
