#pragma once
#include "../types.h"

#ifdef __GNUC__
#define INLINED static inline __attribute__((always_inline, unused))
#define APART static __attribute__((noinline))
#else
#define INLINED static inline
#define APART static
#endif

/* At -Os, GCC keeps a loop's sums in registers only if the loop is in a function of its own. */
#ifdef __OPTIMIZE_SIZE__
#define HOT_LOOP APART
#else
#define HOT_LOOP INLINED
#endif

/* A Cortex-M4, M7 or M33 works on both 16-bit halves of a word at once. */
#ifdef __ARM_FEATURE_SIMD32
#include <arm_acle.h>

INLINED uint32_t word_at(const uint8_t *bytes) {
  uint32_t word;
  memcpy(&word, bytes, 4);
  return word;
}
#endif

/* odd_bytes puts bytes 1 and 3 of a word into two 16-bit halves. take_words reads two aligned words
 * of constants, and advances the pointer. Each is one instruction, but GCC does not find that
 * instruction by itself. */
#if defined(__ARM_FEATURE_SIMD32) && defined(__GNUC__) && defined(__thumb2__)
#define ALIGNED __attribute__((aligned(4)))

INLINED uint32_t odd_bytes(uint32_t word) {
  uint32_t halves;
  __asm__("uxtb16 %0, %1, ror #8" : "=r"(halves) : "r"(word));
  return halves;
}

#define take_words(a, b, from) __asm__("ldrd %0, %1, [%2], #8" : "=r"(a), "=r"(b), "+r"(from))
#else
#define ALIGNED
#define odd_bytes(word) __uxtb16((word) >> 8)
#define take_words(a, b, from) (a = word_at(from), b = word_at(from + 4), from += 8)
#endif
