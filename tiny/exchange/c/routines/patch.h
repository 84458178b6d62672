#pragma once
/* Flash: 100 bytes. */
#include "windows.h"

struct pooling {
  struct shape in, out;
  struct window window;
};

/* The part of a window that lies inside the input. `first` is the index of its top left code. */
struct patch {
  int32_t first, height, width;
};

static void find_patch(const struct pooling *p, int32_t y, int32_t x, struct patch *patch) {
  int32_t top = y * p->window.stride.y - p->window.padding.y, bottom = top + p->window.kernel.y;
  int32_t left = x * p->window.stride.x - p->window.padding.x, right = left + p->window.kernel.x;
  if (top < 0) top = 0;
  if (left < 0) left = 0;
  if (bottom > p->in.height) bottom = p->in.height;
  if (right > p->in.width) right = p->in.width;
  patch->first = PLACE(p->in, 0, top, left);
  patch->height = bottom - top;
  patch->width = right - left;
}
