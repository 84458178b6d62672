/* Counts instructions and bytes of stack on an emulated Cortex-M. QEMU's -icount shift=0 makes an
 * instruction a nanosecond, and SysTick counts down at the board's clock rate. */
#pragma once

#include <stdint.h>

/* SysTick's registers: control, reload and value. A computer has none, and counts nothing. */
#ifdef __arm__
static volatile uint32_t* const tick = (volatile uint32_t*)0xe000e010;
#else
static uint32_t tick[3];
#endif

static inline void start_clock(void) {
  tick[1] = 0xffffff;
  tick[0] = 5;
}

static inline uint32_t ticks_since(uint32_t before) { return (before - tick[2]) & 0xffffff; }

#ifdef __arm__
enum { UNTOUCHED = 0x5aa5c33c, STACK_WORDS = 4096 };

/* Fills the stack below the caller with a pattern, and returns the caller's stack pointer. These
 * two functions must be inlined, because a frame of their own would lie in that pattern. */
__attribute__((always_inline)) static inline volatile uint32_t* paint_stack(void) {
  volatile uint32_t* stack;
  __asm__ volatile("mov %0, sp" : "=r"(stack));
  for (int i = 1; i <= STACK_WORDS; ++i) stack[-i] = UNTOUCHED;
  return stack;
}

__attribute__((always_inline)) static inline int used_stack_bytes(const volatile uint32_t* stack) {
  int depth = STACK_WORDS;
  while (depth > 0 && stack[-depth] == UNTOUCHED) --depth;
  return 4 * depth;
}
#endif
