#pragma once
#include "../types.h"

/* A sequence has one step for each token or pixel. These are the distances in memory to the next
 * channel, and to the next step. */
struct strides {
  int32_t channel, step;
};
