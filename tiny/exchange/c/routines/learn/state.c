/* Flash: 560 bytes. */
#include "../types.h"

/* The arrays of one layer that learns. A saved state has the same bytes on every processor. It
 * holds a head that identifies the model, the number of steps, each layer's weight codes, low bytes
 * and biases, and a CRC-32. */
struct learned {
  int8_t *weights, *low_bytes;
  int32_t *biases;
  int32_t weight_count, bias_count;
};

/* To save, `put` is set. To read, `get` is set. Reading changes the model only if `takes` is 1. */
struct transfer {
  void (*put)(uint32_t at, uint8_t byte);
  uint8_t (*get)(uint32_t at);
  int takes;
  uint32_t at, crc;
};

/* Saves or reads a value of this many bytes, the lowest byte first. Returns that value. */
static uint32_t transfer_value(struct transfer *t, uint32_t value, int bytes) {
  uint32_t moved = 0;
  for (int i = 0; i < bytes; ++i, ++t->at) {
    const uint8_t byte = t->get ? t->get(t->at) : (uint8_t)(value >> 8 * i);
    if (t->put) t->put(t->at, byte);
    moved |= (uint32_t)byte << 8 * i;
    t->crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) t->crc = t->crc >> 1 ^ (t->crc & 1 ? 0xEDB88320u : 0);
  }
  return moved;
}

static void transfer_array(struct transfer *t, void *values, int32_t count, int bytes) {
  for (int32_t i = 0; i < count; ++i) {
    if (bytes == 1) {
      const uint32_t moved = transfer_value(t, ((uint8_t *)values)[i], 1);
      if (t->takes) ((uint8_t *)values)[i] = (uint8_t)moved;
    } else {
      const uint32_t moved = transfer_value(t, ((uint32_t *)values)[i], 4);
      if (t->takes) ((uint32_t *)values)[i] = moved;
    }
  }
}

/* Saves or reads a whole state. Returns whether it is complete and belongs to this model. */
static int transfer_state(struct transfer t, const uint8_t *head, int32_t head_size,
                          const struct learned *layers, int32_t count) {
  t.crc = 0xFFFFFFFFu;
  for (int32_t i = 0; i < head_size; ++i) {
    if (transfer_value(&t, BYTE_AT(&head[i]), 1) != BYTE_AT(&head[i])) return 0;
  }
  transfer_array(&t, &steps_learned, 1, 4);
  for (int32_t i = 0; i < count; ++i) {
    FETCH(struct learned, layer, &layers[i]);
    transfer_array(&t, layer->weights, layer->weight_count, 1);
    transfer_array(&t, layer->low_bytes, layer->weight_count, 1);
    transfer_array(&t, layer->biases, layer->bias_count, 4);
  }
  const uint32_t crc = ~t.crc;
  return transfer_value(&t, crc, 4) == crc;
}
