#include "../look_up.c"
#include "vectors.h"

#ifdef HELIUM
/* A gather reads 16 entries of the table at once, with the codes as their offsets. */
static void look_up_in_lanes(const uint8_t *table, int32_t size, const uint8_t *in, uint8_t *out) {
  const int32_t whole = size - size % 16;
  for (int32_t i = 0; i < whole; i += 16) {
    vstrbq_u8(out + i, vldrbq_gather_offset_u8(table, vldrbq_u8(in + i)));
  }
  look_up(table, size - whole, in + whole, out + whole);
}
#define look_up look_up_in_lanes
#endif
