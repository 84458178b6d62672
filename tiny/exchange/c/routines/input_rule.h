#pragma once
#include "types.h"

/* code = (value * multiplier + offset) >> shift, where value = reading / per_unit */
struct input_rule {
  int64_t offset;
  int32_t multiplier, shift;
};
