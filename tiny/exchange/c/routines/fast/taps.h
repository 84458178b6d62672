#pragma once
/* Flash: 120 bytes. */
#include "product.h"

/* A tap is one position in the kernel. Along one side of a window, the taps from `first` to `end` -
 * 1 lie inside the input. `at` is the input's row or column under the tap `first`. */
struct span {
  int32_t first, end, at;
};

INLINED void find_span(int32_t at, int32_t taps, int32_t dilation, int32_t size,
                       struct span *span) {
  int32_t first = 0, last_at = at + (taps - 1) * dilation;
  for (; at < 0 && first < taps; at += dilation) ++first;
  for (; last_at >= size; last_at -= dilation) --taps;
  span->first = first;
  span->end = taps;
  span->at = at;
}

static void find_taps(const struct product *p, int32_t y, int32_t x, struct span *rows,
                      struct span *columns) {
  const struct window *w = &p->window;
  find_span(y * w->stride.y - w->padding.y, w->kernel.y, w->dilation.y, p->in.height, rows);
  find_span(x * w->stride.x - w->padding.x, w->kernel.x, w->dilation.x, p->in.width, columns);
}
