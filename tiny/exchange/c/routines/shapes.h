#pragma once
#include "types.h"

/* The size of a tensor. Each step is the distance in memory to the next channel, row or column. */
struct shape {
  int32_t channels, height, width;
  int32_t channel_step, row_step, column_step;
};

#define PLACE(shape, c, y, x) \
  ((c) * (shape).channel_step + (y) * (shape).row_step + (x) * (shape).column_step)

struct size {
  int32_t y, x;
};
