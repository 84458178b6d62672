#pragma once
#include "types.h"

/* A layer's output codes: the code that means 0, and the lowest and the highest code. */
struct grid {
  uint8_t zero_point, min_code, max_code;
};

/* In C, the result of >> on a negative number depends on the compiler. This macro always rounds
 * down. */
#define SHIFTED(value, bits) ((value) >= 0 ? (value) >> (bits) : ~(~(value) >> (bits)))

#define CLAMPED(code, grid)                              \
  (uint8_t)((code) < (grid).min_code   ? (grid).min_code \
            : (code) > (grid).max_code ? (grid).max_code \
                                       : (code))
