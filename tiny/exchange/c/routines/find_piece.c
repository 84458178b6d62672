/* Flash: 64 bytes. */
#include "types.h"

/* A bent map is made of straight pieces, each with a rule of its own. This finds the first piece
 * from `first` on whose end lies above the key. The last piece of a map ends above all keys. */
static int32_t find_piece(const int64_t *ends, const int32_t *first, int64_t key) {
  FETCH(int32_t, start, first);
  int32_t piece = *start;
  for (;; ++piece) {
    FETCH(int64_t, end, &ends[piece]);
    if (key < *end) return piece;
  }
}
