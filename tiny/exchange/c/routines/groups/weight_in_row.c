/* Flash: 200 bytes. */
#include "layout.h"

/* Returns weight `i` of a row of `size` weights: its narrow code times its group's factor. */
static int32_t weight_in_row_BITS(const uint8_t *row, int32_t size, int32_t group_size, int32_t i) {
  const int32_t in_byte = 8 / BITS, in_word = 4 * in_byte;
  const int32_t group = i / group_size, left = size - group * group_size;
  const int32_t count = left < group_size ? left : group_size;
  const int32_t group_bytes = (group_size + in_byte - 1) / in_byte;
  const uint8_t *const pair = row + group / 2 * (1 + 2 * group_bytes);
  const uint8_t *const codes = pair + 1 + group % 2 * group_bytes;
  const int32_t factor = (BYTE_AT(pair) >> group % 2 * 4 & 15) + 1;
  i -= group * group_size;
  if (i >= count / in_word * in_word) {
    return factor * NARROW_CODE(BYTE_AT(codes + i / in_byte), i % in_byte, BITS);
  }
  return factor * NARROW_CODE(BYTE_AT(codes + i / in_word * 4 + i % 4), i % in_word / 4, BITS);
}
