/* Flash: 192 bytes. */
#include "input_rule.h"

static uint8_t code_of_reading(const struct input_rule *stored, int32_t reading, int32_t per_unit,
                               uint8_t min_code, uint8_t max_code) {
  FETCH(struct input_rule, rule, stored);
  const int64_t fine = (int64_t)reading * rule->multiplier / per_unit + rule->offset;
  const int64_t code = fine < 0 ? 0 : fine >> rule->shift;
  if (code < min_code) return min_code;
  return code > max_code ? max_code : (uint8_t)code;
}
