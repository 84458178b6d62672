/* Flash: 64 bytes. */
#include "types.h"

/* A bent (piecewise-linear) map has one rule for each straight piece. This returns the piece that
 * contains the key. It searches from `first` for a piece that ends above the key. A map's last
 * piece ends above all keys. */
static int32_t find_piece(const int64_t *ends, const int32_t *first, int64_t key) {
  FETCH(int32_t, start, first);
  int32_t piece = *start;
  for (;; ++piece) {
    FETCH(int64_t, end, &ends[piece]);
    if (key < *end) return piece;
  }
}
