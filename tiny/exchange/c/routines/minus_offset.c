/* Flash: 128 bytes. */
#include "types.h"

/* Subtracts the column's offset from a reading, and clamps the result to 32 bits. */
static int32_t minus_offset(const int64_t *stored, int64_t reading, int32_t per_unit) {
  FETCH(int64_t, offset, stored);
  const int64_t base = *offset * per_unit;
  if (reading > base + 0x7fffffff) return 0x7fffffff;
  return reading < base - 0x7fffffff ? -0x7fffffff : (int32_t)(reading - base);
}
