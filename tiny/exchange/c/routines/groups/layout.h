#pragma once
#include "../types.h"

/* Weights in groups. Each weight is a narrow code of 2 or 4 bits, times its group's factor from 1
 * to
 * 16. A filter's weights are in C, H, W order, and are stored as one row of bytes:
 *
 *   factors 0 and 1 | group 0 | group 1 | factors 2 and 3 | group 2 | group 3 | ...
 *
 * A byte of factors has each factor minus 1 in 4 bits. Every group begins at a new byte. Its codes
 * are in two's complement, and fill whole words of four bytes for as long as they can:
 *
 *   4 bits   4,0 | 5,1 | 6,2 | 7,3
 *   2 bits   12,8,4,0 | 13,9,5,1 | 14,10,6,2 | 15,11,7,3
 *
 * The numbers count the codes, and a byte's lowest bits are on the right. The remaining codes of
 * the group follow in their own order, also from the lowest bits up. */

/* The code at `place` in a byte. Place 0 has the lowest bits. */
#define NARROW_CODE(byte, place, bits)                                               \
  ((int)((((byte) >> (place) * (bits)) & ((1 << (bits)) - 1)) ^ (1 << ((bits)-1))) - \
   (1 << ((bits)-1)))
