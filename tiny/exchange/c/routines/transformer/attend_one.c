/* Flash: 160 bytes. */
#include "head.h"

/* Attention for one token, after remember_one has put it into the caches. */
static void attend_one(const struct attention *layer, int32_t position, const uint8_t *queries,
                       const uint8_t *caches, struct head_room room, uint8_t *out) {
  FETCH(struct attention, a, layer);
  const int32_t group = a->heads / a->key_heads;
  for (int32_t head = 0; head < a->heads; ++head) {
    attend(a, position, position + 1, queries + head * a->size,
           caches + head / group * 2 * HALF_CACHE(a), room, out + head * a->size);
  }
}
