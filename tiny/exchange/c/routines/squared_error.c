/* Flash: 320 bytes. */
#include "input_rule.h"

/* The scaled value of an output's code is (origin + step * code) / 2^32. */
struct code_rule {
  int64_t origin, step;
};

/* Returns (scaled reading - scaled output)^2 * 2^32. Here the input's rule gives the scaled value
 * plus 0.5, and not a code. It is not clipped to the input's range, because an anomaly often lies
 * far outside that range. A difference of more than 2^15 counts as 2^15. */
static int64_t squared_error(const struct input_rule *stored, int32_t reading, int32_t per_unit,
                             const struct code_rule *stored_output, uint8_t code) {
  FETCH(struct input_rule, rule, stored);
  FETCH(struct code_rule, output, stored_output);
  const int64_t one = (int64_t)1 << 16, most = one << 15;
  int64_t value = (int64_t)reading * rule->multiplier / per_unit + rule->offset;
  if (rule->shift >= 16) {
    value /= (int64_t)1 << (rule->shift - 16);
  } else {
    value = value > 2 * most ? 2 * most : value < -2 * most ? -2 * most : value;
    value *= (int64_t)1 << (16 - rule->shift);
  }
  const int64_t error = value - one / 2 - (output->origin + output->step * code) / one;
  return error > most || error < -most ? most * most : error * error;
}
