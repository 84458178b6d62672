/* Lets a text model write TOKENS tokens. For each, it prints the token and the instructions that
 * net_next took. The last number is the bytes of stack. count.c explains the clock. */
#include <stdio.h>

#include "net.h"

enum { UNTOUCHED = 0x5aa5c33c, WORDS = 4096, RAN_OUT = 1 << 16 };

int main(void) {
  static uint32_t tokens[TOKENS], ticks[TOKENS];
  volatile uint32_t* stack;
  __asm__ volatile("mov %0, sp" : "=r"(stack));
  for (int i = 1; i <= WORDS; ++i) stack[-i] = UNTOUCHED;

  volatile uint32_t* const tick = (volatile uint32_t*)0xe000e010; /* control, reload, value */
  tick[1] = 0xffffff;
  tick[0] = 5;
  net_reset();
  for (int i = 0, token = NET_FIRST_TOKEN; i < TOKENS; ++i) {
    tick[2] = 0; /* it starts again from the top */
    tokens[i] = token = net_next(token);
    ticks[i] = -tick[2] & 0xffffff;
    if (tick[0] & RAN_OUT) {
      puts("a call took more instructions than the clock can count; use a shorter context");
      return 1;
    }
  }

  int depth = WORDS;
  while (depth > 0 && stack[-depth] == UNTOUCHED) --depth;
  for (int i = 0; i < TOKENS; ++i) printf("%lu %lu\n", tokens[i], 40 * ticks[i]);
  printf("%d\n", 4 * depth);
  return 0;
}
