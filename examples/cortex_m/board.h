#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

/* Shows a character on the console of the emulator, or of a debugger. */
void board_put(char character);

/* These use files on the computer that runs the emulator. If a call fails, the program stops. */
int board_open(const char* name, int for_writing);
void board_read(int file, uint32_t at, void* bytes, uint32_t count);
void board_write(int file, const void* bytes, uint32_t count);

#endif
