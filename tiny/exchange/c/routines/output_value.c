/* Flash: 240 bytes. */
#include "types.h"

/* value = (origin + step * (code - first_code)) / 2^shift */
struct output_rule {
  int32_t origin, step;
  int16_t shift, first_code;
};

static int32_t value_of_code(const struct output_rule *stored, uint8_t code, int32_t per_unit) {
  FETCH(struct output_rule, rule, stored);
  const int64_t fine = (rule->origin + (int64_t)rule->step * (code - rule->first_code)) * per_unit;
  const int64_t size = ((fine < 0 ? -fine : fine) + ((int64_t)1 << rule->shift) / 2) >> rule->shift;
  const int32_t value = size > 0x7fffffff ? 0x7fffffff : (int32_t)size;
  return fine < 0 ? -value : value;
}
