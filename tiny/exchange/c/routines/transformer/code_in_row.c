/* Flash: 50 bytes. */
#include "../types.h"

/* A row of codes with BITS bits each. The first code is in the lowest bits of the first byte. Half
 * of their range was added to the codes, so that none is negative. */
static int32_t code_in_row_BITS(const uint8_t *row, int32_t channels, int32_t group_size,
                                int32_t c) {
  (void)channels;
  (void)group_size;
  const int stored = BYTE_AT(row + c / (8 / BITS)) >> (c * BITS & 7) & ((1 << BITS) - 1);
  return stored - (1 << (BITS - 1));
}
