/* Flash: 80 bytes. */
#include "gradient.h"

/* The gradient of the loss: the second class's probability minus the label. It is computed in units
 * of 2^-15, and rounded to units of 2^-7. */
static void sigmoid_errors(const uint16_t *probabilities, const uint8_t *logit, int32_t label,
                           struct gradient *errors) {
  FETCH(uint16_t, probability, &probabilities[*logit]);
  sums[0] = (int32_t)*probability - (label << 15);
  take_sums(errors, narrow_sums(1, 8, rounding_key(0, DRAW_INPUT)) - 15);
}
