/* Flash: 240 bytes. */
#include "../grid.h"

/* Returns the signed code of one channel in a row of an embedding. There is one such function for
 * each way to pack the codes. */
typedef int32_t row_reader(const uint8_t *row, int32_t channels, int32_t group_size, int32_t c);

/* One row for each token, or for each position. */
struct embedding_table {
  const uint8_t *rows;
  const int32_t *multipliers; /* for each row: its scale / the output's scale, times 2^14 */
  row_reader *read;
  int32_t row_bytes, group_size;
};

struct embedding {
  int32_t channels;
  struct grid grid;
  struct embedding_table tokens, positions; /* `positions` is all 0 if the layer adds none */
};

static int32_t embedded(const struct embedding_table *table, int32_t row, int32_t channels,
                        int32_t c) {
  if (!table->rows) return 0;
  FETCH(int32_t, multiplier, &table->multipliers[row]);
  return *multiplier *
         table->read(table->rows + row * table->row_bytes, channels, table->group_size, c);
}

/* Adds the token's row and the position's row. The sum stays within 2^30. */
static void embed(const struct embedding *layer, int32_t token, int32_t position, uint8_t *out) {
  FETCH(struct embedding, e, layer);
  for (int32_t c = 0; c < e->channels; ++c) {
    const int32_t sum = embedded(&e->tokens, token, e->channels, c) +
                        embedded(&e->positions, position, e->channels, c) + 8192;
    const int32_t code = e->grid.zero_point + SHIFTED(sum, 14);
    out[c] = CLAMPED(code, e->grid);
  }
}
