/* Prints how many instructions net_run takes, and how many bytes of stack. MEGAHERTZ is the board's
 * clock rate. */
#include <stdio.h>

#include "meters.h"
#include "net.h"

int main(void) {
  static uint8_t input[NET_INPUT_SIZE], output[NET_OUTPUT_SIZE];
  for (uint32_t i = 0; i < sizeof input; ++i) input[i] = i * i % (NET_INPUT_MAX_CODE + 1);
  const volatile uint32_t* const stack = paint_stack();

  start_clock();
  const uint32_t before = tick[2];
  net_run(input, output);
  const uint32_t ticks = ticks_since(before);

  const int stack_bytes = used_stack_bytes(stack);
  printf("%lu %d\n", (unsigned long)(ticks * 1000ull / MEGAHERTZ), stack_bytes);
  return 0;
}
