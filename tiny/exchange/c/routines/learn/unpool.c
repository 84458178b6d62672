/* Flash: 420 bytes. */
#include "../patch.h"
#include "gradient.h"

/* Each gradient goes to the first largest code of its window. Without codes it goes to all of them,
 * as an average's does. */
static void unpool(const struct pooling *layer, const uint8_t *in, const struct gradient *from) {
  FETCH(struct pooling, p, layer);
  const int32_t channels = p->in.channels, row_step = p->in.width * channels;
  const int8_t *code = from->codes;
  struct pooling on_sums = *p;
  on_sums.in.channel_step = 1;
  on_sums.in.row_step = row_step;
  on_sums.in.column_step = channels;
  clear_sums(p->in.height * row_step);
  for (int32_t y = 0; y < p->out.height; ++y) {
    for (int32_t x = 0; x < p->out.width; ++x) {
      struct patch read, written;
      find_patch(p, y, x, &read);
      find_patch(&on_sums, y, x, &written);
      for (int32_t c = 0; c < channels; ++c, ++code) {
        int32_t largest = -1, winner = 0;
        for (int32_t row = 0; *code != 0 && row < read.height; ++row) {
          for (int32_t column = 0; column < read.width; ++column) {
            const int32_t at = written.first + PLACE(on_sums.in, c, row, column);
            if (!in) {
              sums[at] += *code;
            } else if (in[read.first + PLACE(p->in, c, row, column)] > largest) {
              largest = in[read.first + PLACE(p->in, c, row, column)];
              winner = at;
            }
          }
        }
        if (in) sums[winner] += *code;
      }
    }
  }
}
