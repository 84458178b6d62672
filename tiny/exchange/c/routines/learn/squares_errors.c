/* Flash: 130 bytes. */
#include "gradient.h"

/* The gradient of the squared error: each output code minus its target code. The output and the
 * target are in C, H, W order. */
static void squares_errors(int32_t channels, const uint8_t *output, const uint8_t *target,
                           struct gradient *errors) {
  const int32_t pixels = errors->size / channels;
  for (int32_t i = 0; i < errors->size; ++i) {
    sums[i % pixels * channels + i / pixels] = output[i] - target[i];
  }
  take_sums(errors, narrow_sums(errors->size, 0, rounding_key(0, DRAW_INPUT)));
}
