#pragma once

/* GCC 12 can make wrong code when it uses the vectors of a Cortex-M55 on its own: it stores a
 * register that it has never set. */
#if defined(__ARM_FEATURE_MVE) && defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("no-tree-vectorize")
#endif
