/* An exported model defines these names above its routines. This file is used only to compile the
 * routines on their own, as a check. */
#pragma once
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "flash.h"
typedef int32_t accumulator;
enum { MOST_TAPS = 9, MOST_REORDERED = 1, LEAST_SHIFT = 33, HAS_NARROW_GRIDS = 0, BITS = 8 };
enum { MOST_SUMS = 1 };
extern uint32_t steps_learned, learning_rate;
