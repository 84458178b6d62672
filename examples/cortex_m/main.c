/* LeNet on a Cortex-M0, which has no floating point and not even a divide instruction. It reads
 * three digits, and prints its answer for each. run.sh builds and runs it. */
#include "board.h"
#include "lenet.h"

/* These pictures take the place of a camera. run.sh copies them from the bundled sample. */
static const uint8_t pictures[] = {
#include "pictures.inc"
};

/* code = zero point + pixel / divisor / scale. The compiler computes 65536 / divisor / scale, so
 * the chip needs no float. */
static const uint32_t codes_per_pixel = 65536 / (LENET_PIXEL_DIVISOR * LENET_INPUT_SCALE) + 0.5f;

static uint8_t to_code(uint8_t pixel) {
  const uint32_t code = LENET_INPUT_ZERO_POINT + ((pixel * codes_per_pixel + 32768) >> 16);
  return code < LENET_INPUT_MAX_CODE ? code : LENET_INPUT_MAX_CODE;
}

static int classify(const uint8_t* pixels) {
  static uint8_t input[LENET_INPUT_SIZE], output[LENET_OUTPUT_SIZE];
  for (int i = 0; i < LENET_INPUT_SIZE; ++i) input[i] = to_code(pixels[i]);
  lenet_run(input, output);
  return lenet_best_class(output);
}

int main(void) {
  for (unsigned at = 0; at < sizeof pictures; at += LENET_INPUT_SIZE) {
    board_put('0' + classify(pictures + at));
    board_put('\n');
  }
  return 0;
}
