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

/* A Cortex-M4, M7 or M33 works on both 16-bit halves of a word at once.
 *
 *   SMLAD    multiplies two pairs of halves, and adds both products to a sum
 *   UXTAB16  adds bytes 0 and 2 of one word to the two halves of another, or bytes 1 and 3
 *   USADA8   with a second operand of 0, adds the four bytes of a word to a sum
 *   UXTB16   with a rotation, puts bytes 1 and 3 of a word into two halves: `odd_bytes`
 *
 * Before version 10, GCC's arm_acle.h has no functions for these instructions, and Arduino's boards
 * use GCC 7. So GCC and Clang get them as assembly. */
#ifdef __ARM_FEATURE_SIMD32
INLINED uint32_t word_at(const uint8_t *bytes) {
  uint32_t word;
  memcpy(&word, bytes, 4);
  return word;
}

#ifdef __GNUC__
INLINED uint32_t smlad(uint32_t a, uint32_t b, uint32_t sum) {
  __asm__("smlad %0, %1, %2, %0" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}

INLINED uint32_t uxtab16(uint32_t halves, uint32_t word) {
  __asm__("uxtab16 %0, %1, %2" : "=r"(halves) : "r"(halves), "r"(word));
  return halves;
}

INLINED uint32_t uxtab16_odd(uint32_t halves, uint32_t word) {
  __asm__("uxtab16 %0, %1, %2, ror #8" : "=r"(halves) : "r"(halves), "r"(word));
  return halves;
}

INLINED uint32_t usada8(uint32_t a, uint32_t b, uint32_t sum) {
  __asm__("usada8 %0, %1, %2, %0" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}

INLINED uint32_t odd_bytes(uint32_t word) {
  __asm__("uxtb16 %0, %1, ror #8" : "=r"(word) : "r"(word));
  return word;
}
#else
#include <arm_acle.h>
#define smlad(a, b, sum) (uint32_t) __smlad((int32_t)(a), (int32_t)(b), (int32_t)(sum))
#define uxtab16 __uxtab16
#define uxtab16_odd(halves, word) __uxtab16(halves, (word) >> 8)
#define usada8 __usada8
#define odd_bytes(word) __uxtb16((word) >> 8)
#endif
#endif

/* A Cortex-M55 or M85 also has vectors. The routines for them follow the portable ones. */
#if defined(__ARM_FEATURE_MVE) && defined(__GNUC__) && !defined(__ARM_BIG_ENDIAN)
#define HELIUM
#endif

/* take_words reads two aligned words of constants, and advances the pointer. That is one
 * instruction, but GCC does not find the instruction by itself. */
#if defined(__ARM_FEATURE_SIMD32) && defined(__GNUC__) && defined(__thumb2__)
#define ALIGNED __attribute__((aligned(4)))
#define take_words(a, b, from) __asm__("ldrd %0, %1, [%2], #8" : "=r"(a), "=r"(b), "+r"(from))
#else
#define ALIGNED
#define take_words(a, b, from) (a = word_at(from), b = word_at(from + 4), from += 8)
#endif
