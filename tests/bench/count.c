/* Prints how many instructions net_run takes, and how many bytes of stack. QEMU's -icount shift=0
 * makes an instruction a nanosecond, and SysTick counts down at the clock rate MEGAHERTZ. */
#include <stdio.h>

#include "net.h"

enum { UNTOUCHED = 0x5aa5c33c, WORDS = 4096 };

int main(void) {
  static uint8_t input[NET_INPUT_SIZE], output[NET_OUTPUT_SIZE];
  for (uint32_t i = 0; i < sizeof input; ++i) input[i] = i * i % (NET_INPUT_MAX_CODE + 1);
  volatile uint32_t* stack;
  __asm__ volatile("mov %0, sp" : "=r"(stack));
  for (int i = 1; i <= WORDS; ++i) stack[-i] = UNTOUCHED;

  volatile uint32_t* const tick = (volatile uint32_t*)0xe000e010; /* control, reload, value */
  tick[1] = 0xffffff;
  tick[0] = 5;
  const uint32_t before = tick[2];
  net_run(input, output);
  const uint32_t ticks = (before - tick[2]) & 0xffffff;

  int depth = WORDS;
  while (depth > 0 && stack[-depth] == UNTOUCHED) --depth;
  printf("%lu %d\n", (unsigned long)(ticks * 1000ull / MEGAHERTZ), 4 * depth);
  return 0;
}
