/* Flash: 100 bytes. */
#include "linear.c"

static void input_gradient(const struct linear *layer, const uint8_t *in,
                           const struct gradient *from) {
  FETCH(struct linear, p, layer);
  clear_sums(p->in.channels * p->in.height * p->in.width);
  for (int32_t o = 0; o < p->out.channels; ++o) go_back(p, INPUT_GRADIENT, in, o, from);
}
