// What the kernels do to raw sums before they hand them on.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "../base/buffer.h"
#include "../runtime/vectorized.h"
#include "formats.h"
#include "kernel.h"

namespace tiny::detail::tiled {

// An int32 holds 33,025 products of 255 * 255. A longer sum is cut into stretches of at most this
// many, and each is carried into an int64.
inline constexpr int products_in_int32 = INT32_MAX / largest_product;

// A copy of 32 bytes may overwrite the start of the next pixel, which is written next. But it must
// not overwrite sums that have not been read yet.
inline void close_gaps_loop(std::byte* sums, int pixels, int channels, int pitch) {
  const int bytes = channels * word_bytes, spill = round_up(bytes, 32) - bytes;
  for (int pixel = 1; pixel < pixels; ++pixel) {
    std::byte* to = sums + pixel * bytes;
    const std::byte* from = sums + pixel * pitch * word_bytes;
    if (from - to < std::max(spill, 32)) {
      std::memmove(to, from, bytes);
    } else {
      for (int i = 0; i < bytes; i += 32) copy_vector(to + i, from + i);
    }
  }
}

// Closes the gaps that whole vectors left between pixels, whose sums lie `pitch` apart.
inline void close_gaps(std::byte* sums, int pixels, int channels, int pitch) {
  if (pitch != channels) vectorized<close_gaps_loop>(sums, pixels, channels, pitch);
}

}  // namespace tiny::detail::tiled
