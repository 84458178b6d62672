/* Flash: 40 bytes. */
#include "types.h"

/* There are only 256 codes, so any function of one code can be stored as a table. */
static void look_up(const uint8_t *table, int32_t size, const uint8_t *in, uint8_t *out) {
  for (int32_t i = 0; i < size; ++i) out[i] = BYTE_AT(&table[in[i]]);
}
