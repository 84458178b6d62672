#pragma once

/* GCC 12 can make wrong code when it uses the vectors of a Cortex-M55 on its own: it stores a
 * register that it has never set. */
#if defined(__ARM_FEATURE_MVE) && defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("no-tree-vectorize")
#endif

/* When GCC for an AVR adds a number to a pointer that it keeps in registers, it can destroy an
 * argument of a later call. So there the pointer to the arena is kept in memory. */
#ifdef __AVR__
#define IN_MEMORY volatile
#else
#define IN_MEMORY
#endif
