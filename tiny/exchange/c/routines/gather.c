/* Flash: 220 bytes. */
#include "types.h"

/* Five nested loops copy codes, and the last loop is the innermost. Depending on the steps, the
 * result is a slice, a transpose, an upsampling or one part of a concatenation. */
struct copy_loop {
  int32_t count, in_step, out_step;
};

struct gathering {
  struct copy_loop loops[5];
  const uint8_t *table; /* converts each code to the output's scale, or is 0 */
};

static void copy_row(struct copy_loop row, const uint8_t *table, const uint8_t *in, uint8_t *out) {
  if (table) {
    for (int32_t i = 0; i < row.count; ++i) {
      out[i * row.out_step] = BYTE_AT(&table[in[i * row.in_step]]);
    }
  } else {
    for (int32_t i = 0; i < row.count; ++i) out[i * row.out_step] = in[i * row.in_step];
  }
}

static void gather(const struct gathering *layer, const uint8_t *in, uint8_t *out) {
  FETCH(struct gathering, g, layer);
  const struct copy_loop *l = g->loops;
  for (int32_t a = 0; a < l[0].count; ++a) {
    for (int32_t b = 0; b < l[1].count; ++b) {
      for (int32_t c = 0; c < l[2].count; ++c) {
        int32_t from = a * l[0].in_step + b * l[1].in_step + c * l[2].in_step;
        int32_t to = a * l[0].out_step + b * l[1].out_step + c * l[2].out_step;
        for (int32_t d = 0; d < l[3].count; ++d, from += l[3].in_step, to += l[3].out_step) {
          copy_row(l[4], g->table, in + from, out + to);
        }
      }
    }
  }
}
