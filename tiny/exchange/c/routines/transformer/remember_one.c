/* Flash: 120 bytes. */
#include "head.h"

/* A text model runs on one token at a time. Each attention layer has a cache for each head of its
 * keys, and adds the token's keys and values there. */
static void remember_one(const struct attention *layer, int32_t position, const uint8_t *keys,
                         const uint8_t *values, uint8_t *caches, struct head_room room) {
  FETCH(struct attention, a, layer);
  for (int32_t head = 0; head < a->key_heads; ++head) {
    remember(a, position, keys + head * a->size, values + head * a->size,
             caches + head * 2 * HALF_CACHE(a), room);
  }
}
