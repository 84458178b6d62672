/* Flash: 120 bytes. */
#include "runs.h"

/* A fully connected layer. A run is read four codes at a time, which could read past the end of the
 * input. So the last one to three codes are copied to a run of their own. */
static void dense(const struct product *layer, filter_bank *filters, const uint8_t *in,
                  uint8_t *out) {
  FETCH(struct product, p, layer);
  const int32_t odd = p->in.channels & 3, whole = p->in.channels - odd;
  uint8_t last[4] = {0, 0, 0, 0};
  for (int32_t i = 0; i < odd; ++i) last[i] = in[whole + i];
  struct run runs[2] = {{in, in + whole}, {last, last + 4}};
  filters(p, 0, runs + (whole == 0), runs + 1 + (odd > 0), 1, out);
}
