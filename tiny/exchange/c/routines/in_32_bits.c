/* Flash: 64 bytes. */
#include "types.h"

static int32_t in_32_bits(int64_t value) {
  return value > 0x7fffffff ? 0x7fffffff : value < -0x7fffffff ? -0x7fffffff : (int32_t)value;
}
