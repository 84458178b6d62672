#pragma once

/* An AVR needs special instructions to read its flash. Without these macros it would copy all
 * constants to RAM. FETCH declares `name` as an ordinary pointer to the constant at `from`. On an
 * AVR, it points to a temporary copy in RAM. */
#ifdef __AVR__
#include <avr/pgmspace.h>
#define IN_FLASH PROGMEM
#define BYTE_AT(place) pgm_read_byte(place)
#define FETCH(type, name, from) \
  type name##_in_ram;           \
  const type *const name = (const type *)memcpy_P(&name##_in_ram, from, sizeof(type))
#else
#define IN_FLASH
#define BYTE_AT(place) (*(const uint8_t *)(place))
#define FETCH(type, name, from) const type *const name = from
#endif
