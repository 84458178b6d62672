/* Flash: 240 bytes. */
#include "patch.h"

/* A larger code always means a larger value, so the codes are compared without rescaling. */
static void max_pool(const struct pooling *layer, const uint8_t *in, uint8_t *out) {
  FETCH(struct pooling, p, layer);
  for (int32_t y = 0; y < p->out.height; ++y) {
    for (int32_t x = 0; x < p->out.width; ++x) {
      struct patch patch;
      find_patch(p, y, x, &patch);
      for (int32_t c = 0; c < p->in.channels; ++c) {
        uint8_t largest = 0;
        for (int32_t row = 0; row < patch.height; ++row) {
          for (int32_t column = 0; column < patch.width; ++column) {
            const uint8_t code = in[patch.first + PLACE(p->in, c, row, column)];
            if (code > largest) largest = code;
          }
        }
        out[PLACE(p->out, c, y, x)] = largest;
      }
    }
  }
}
