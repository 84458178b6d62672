/* LeNet learns to read digits that are rotated by 45 degrees, on a Cortex-M and with no float. The
 * program prints the accuracy before and after, and saves what it has learned. learn.sh builds and
 * runs it. */
#include "board.h"
#include "lenet.h"

enum { SIDE = 28, LESSONS = 200, PASSES = 5, TESTS = 300 };

struct digits {
  int pictures, labels; /* IDX files on the host, in place of a camera and a teacher */
};

static uint8_t input[LENET_INPUT_SIZE], output[LENET_OUTPUT_SIZE];

static int32_t pixel_at(const uint8_t* pixels, int32_t y, int32_t x) {
  return y < 0 || y >= SIDE || x < 0 || x >= SIDE ? 0 : pixels[y * SIDE + x];
}

/* Rotates digit n around its centre, puts it into `input`, and returns its label. Positions are in
 * 512ths of a pixel. 181 / 256 is both the sine and the cosine of 45 degrees. For this model, the
 * code of a pixel is the pixel's byte. */
static int see(struct digits from, uint32_t n) {
  static uint8_t pixels[SIDE * SIDE];
  uint8_t label;
  board_read(from.pictures, 16 + n * sizeof pixels, pixels, sizeof pixels);
  board_read(from.labels, 8 + n, &label, 1);
  for (int32_t i = 0; i < SIDE * SIDE; ++i) {
    const int32_t down = i / SIDE * 2 - (SIDE - 1), across = i % SIDE * 2 - (SIDE - 1);
    const int32_t origin = 256 * (SIDE - 1) + 512 * SIDE; /* + SIDE keeps x and y positive */
    const int32_t y = origin + 181 * (down - across), x = origin + 181 * (across + down);
    int32_t sum = 0;
    for (int corner = 0; corner < 4; ++corner) {
      sum += pixel_at(pixels, y / 512 - SIDE + corner / 2, x / 512 - SIDE + corner % 2) *
             (corner / 2 ? y % 512 : 512 - y % 512) * (corner % 2 ? x % 512 : 512 - x % 512);
    }
    input[i] = (uint8_t)(sum >> 18);
  }
  return label;
}

static void print_score(struct digits test) {
  int right = 0;
  for (uint32_t n = 0; n < TESTS; ++n) {
    const int label = see(test, n);
    int best = 0;
    lenet_run(input, output);
    for (int i = 1; i < LENET_OUTPUT_SIZE; ++i) best = output[i] > output[best] ? i : best;
    right += best == label;
  }
  for (int unit = 100; unit > 0; unit /= 10) board_put('0' + 100 * right / TESTS / unit % 10);
  board_put('\n');
}

static int state_file;

/* A real board would write to its flash or EEPROM. */
static void put_state(uint32_t at, uint8_t byte) {
  static uint8_t page[256];
  page[at % sizeof page] = byte;
  if ((at + 1) % sizeof page == 0 || at + 1 == LENET_STATE_SIZE) {
    board_write(state_file, page, at % sizeof page + 1);
  }
}

int main(void) {
  const struct digits train = {board_open("train-images", 0), board_open("train-labels", 0)};
  const struct digits test = {board_open("test-images", 0), board_open("test-labels", 0)};
  print_score(test);
  for (uint32_t step = 0; step < PASSES * LESSONS; ++step) {
    const int label = see(train, step % LESSONS);
    lenet_learn(input, label);
  }
  print_score(test);
  state_file = board_open("state", 1);
  lenet_save_state(put_state);
  return 0;
}
