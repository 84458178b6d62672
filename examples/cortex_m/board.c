/* The least that a Cortex-M needs to reach main(), and to speak through Arm's semihosting. On a
 * real board, the maker's start-up code takes the place of this file and of board.ld. */
#include "board.h"

#include <stdint.h>

enum { WRITE_CHARACTER = 0x03, EXIT = 0x18 };
enum { FINISHED = 0x20026, FAILED = 0x20023 };

static void ask_host(uint32_t request, uintptr_t argument) {
  register uint32_t r0 __asm__("r0") = request;
  register uintptr_t r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void board_put(char character) { ask_host(WRITE_CHARACTER, (uintptr_t)&character); }

/* Where newlib's printf ends up. Only the self-test uses it. */
int _write(int file, const char* text, int length) {
  (void)file;
  for (int i = 0; i < length; ++i) board_put(text[i]);
  return length;
}

extern uint32_t data_in_flash[], data_start[], data_end[], bss_end[], stack_top[];
int main(void);

void reset(void) {
  const uint32_t* from = data_in_flash;
  for (uint32_t* to = data_start; to < bss_end; ++to) *to = to < data_end ? *from++ : 0;
  ask_host(EXIT, main() == 0 ? FINISHED : FAILED);
}

static void fault(void) { ask_host(EXIT, FAILED); }

__attribute__((section(".vectors"), used)) static const struct {
  uint32_t* stack;
  void (*handlers[3])(void);
} vectors = {stack_top, {reset, fault, fault}};
