#include "types.h"

struct expectation {
  const char *name;
  const uint8_t *codes; /* in C, H, W order */
};

static int failures;

/* `codes` has `count` of the layer's `size` codes, from the code `first` on. */
static void compare_codes(int layer, const struct expectation *stored, const uint8_t *codes,
                          int32_t first, int32_t count, int32_t size, int32_t innermost) {
  FETCH(struct expectation, e, stored);
  const int32_t pixels = size / innermost;
  for (int32_t at = first; at < first + count; ++at) {
    const int32_t i = at % innermost * pixels + at / innermost;
    const int code = *codes++, wanted = BYTE_AT(&e->codes[i]);
    if (code == wanted) continue;
    printf("layer %d (%s): code %ld is %d, expected %d\n", layer, e->name, (long)i, code, wanted);
    ++failures;
    return;
  }
}
