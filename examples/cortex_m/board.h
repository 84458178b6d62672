#ifndef BOARD_H
#define BOARD_H

/* Shows a character on the console of the emulator, or of a debugger. */
void board_put(char character);

#endif
