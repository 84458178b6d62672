/* Minimal start-up code for a Cortex-M. It calls main(), and does input and output through Arm's
 * semihosting. On a real board, the maker's start-up code replaces this file and board.ld. */
#include "board.h"

#include <string.h>

enum { OPEN = 0x01, WRITE_CHARACTER = 0x03, WRITE = 0x05, READ = 0x06, SEEK = 0x0A, EXIT = 0x18 };
enum { READ_BINARY = 1, WRITE_BINARY = 5 };
enum { FINISHED = 0x20026, FAILED = 0x20023 };

static int32_t ask_host(uint32_t request, uintptr_t argument) {
  register uint32_t r0 __asm__("r0") = request;
  register uintptr_t r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
  return (int32_t)r0;
}

void board_put(char character) { ask_host(WRITE_CHARACTER, (uintptr_t)&character); }

static int32_t ask_about_file(uint32_t request, uintptr_t first, uintptr_t second,
                              uintptr_t third) {
  const uintptr_t arguments[] = {first, second, third};
  const int32_t answer = ask_host(request, (uintptr_t)arguments);
  if (request == OPEN ? answer < 0 : answer != 0) ask_host(EXIT, FAILED);
  return answer;
}

int board_open(const char* name, int for_writing) {
  return ask_about_file(OPEN, (uintptr_t)name, for_writing ? WRITE_BINARY : READ_BINARY,
                        strlen(name));
}

void board_read(int file, uint32_t at, void* bytes, uint32_t count) {
  ask_about_file(SEEK, file, at, 0);
  ask_about_file(READ, file, (uintptr_t)bytes, count);
}

void board_write(int file, const void* bytes, uint32_t count) {
  ask_about_file(WRITE, file, (uintptr_t)bytes, count);
}

/* newlib's printf calls this function. Only the self-test uses printf. */
int _write(int file, const char* text, int length) {
  (void)file;
  for (int i = 0; i < length; ++i) board_put(text[i]);
  return length;
}

extern uint32_t data_in_flash[], data_start[], data_end[], bss_end[], stack_top[];
int main(void);

void reset(void) {
#if defined(__ARM_FP) || defined(__ARM_FEATURE_MVE)
  /* The unit for floats and for Helium's vectors is off after a reset. CPACR turns it on. */
  *(volatile uint32_t*)0xe000ed88 |= 0xf << 20;
  __asm__ volatile("dsb\n isb" ::: "memory");
#endif
  const uint32_t* from = data_in_flash;
  for (uint32_t* to = data_start; to < bss_end; ++to) *to = to < data_end ? *from++ : 0;
  ask_host(EXIT, main() == 0 ? FINISHED : FAILED);
}

static void fault(void) { ask_host(EXIT, FAILED); }

__attribute__((section(".vectors"), used)) static const struct {
  uint32_t* stack;
  void (*handlers[3])(void);
} vectors = {stack_top, {reset, fault, fault}};
