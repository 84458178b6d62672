/* Lets a text model write TOKENS tokens. For each, it prints the token and the instructions that
 * net_next took. The last number is the bytes of stack. */
#include <stdio.h>

#include "meters.h"
#include "net.h"

enum { RAN_OUT = 1 << 16 };

int main(void) {
  static uint32_t tokens[TOKENS], ticks[TOKENS];
  const volatile uint32_t* const stack = paint_stack();

  start_clock();
  net_reset();
  for (int i = 0, token = NET_FIRST_TOKEN; i < TOKENS; ++i) {
    tick[2] = 0; /* it starts again from the top */
    tokens[i] = token = net_next(token);
    ticks[i] = ticks_since(0);
    if (tick[0] & RAN_OUT) {
      puts("a call took more instructions than the clock can count; use a shorter context");
      return 1;
    }
  }

  const int stack_bytes = used_stack_bytes(stack);
  for (int i = 0; i < TOKENS; ++i) printf("%lu %lu\n", tokens[i], 40 * ticks[i]);
  printf("%d\n", stack_bytes);
  return 0;
}
