#pragma once
#include "../rescale.h"
#include "../windows.h"

/* The constants of one filter. Each filter computes one output channel. */
struct filter {
  int32_t bias, multiplier;
  uint8_t shift;
  int8_t weight_zero_point;
};

/* A layer with weights. The size of its weights is filters x input channels of one group x height x
 * width. */
struct product {
  struct shape in, out;
  struct window window;
  int32_t groups;
  uint8_t in_zero_point;
  struct grid grid;
  const int8_t *weights;
  const struct filter *filters;
};

#define WEIGHT_AT(place) ((int8_t)BYTE_AT(place))
