/* Flash: 360 bytes. */
#include "head.h"

/* Attention on a whole sequence. The heads of the keys take turns with one cache. Each of them
 * serves a group of neighbouring heads of the queries. */
static void attend_all(const struct attention *layer, const uint8_t *queries, const uint8_t *keys,
                       const uint8_t *values, uint8_t *cache, struct head_room room, uint8_t *out) {
  FETCH(struct attention, a, layer);
  const int32_t group = a->heads / a->key_heads;
  const struct strides q = a->queries.strides, k = a->keys.strides, v = a->values.strides;
  for (int32_t head = 0; head < a->heads; ++head) {
    const int32_t first = head * a->size, first_key = head / group * a->size;
    for (int32_t step = 0; head % group == 0 && step < a->steps; ++step) {
      remember(a, step, keys + first_key * k.channel + step * k.step,
               values + first_key * v.channel + step * v.step, cache, room);
    }
    for (int32_t step = 0; step < a->steps; ++step) {
      attend(a, step, a->is_causal ? step + 1 : a->steps,
             queries + first * q.channel + step * q.step, cache, room,
             out + first * a->out.channel + step * a->out.step);
    }
  }
}
