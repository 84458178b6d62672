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

// Fetches a block's part of Sink::destination into the cache, in `parts` steps.
class Prefetcher {
 public:
  Prefetcher(const void* destination, Sums block, int parts)
      : words_(static_cast<const int32_t*>(destination)),
        next_(block.first),
        step_(destination ? round_up(divide_up(block.count, parts), 16) : 0) {}

  void fetch_part() {
    prefetch(words_, next_, step_);
    next_ += step_;
  }

 private:
  const int32_t* words_;
  int64_t next_;
  int step_;
};

// One thread's part of the columns of a product, which is cut between whole `units`.
struct Slice {
  int first, end;

  static Slice of(int index, int slices, int columns, int unit) {
    const int64_t units = divide_up(columns, unit);
    return {static_cast<int>(units * index / slices * unit),
            static_cast<int>(std::min<int64_t>(units * (index + 1) / slices * unit, columns))};
  }
};

// Passes one slice of a block to the sink. `block` is the place of whole rows of a product, each
// with `columns` sums, and the rows of `sums` lie `pitch` apart. `sums` is null if the kernel has
// written the codes. A row is usually one pixel, but may be several, of `channels` each.
template <class Sum>
void sink_slice(Sink sink, Sums block, int columns, int channels, Slice slice, const Sum* sums,
                int pitch) {
  const int end = std::min(slice.end, columns);
  for (int64_t row = 0; row < block.count / columns; ++row) {
    for (int at = slice.first, count = 0; at < end; at += count) {
      const int channel = at % channels, whole = channel > 0 ? 0 : (end - at) / channels * channels;
      count = whole > 0 ? whole : std::min(channels - channel, end - at);
      const Sums place{block.first + row * columns + at, count, block.worker, channel};
      sink(sums ? place.with(sums + row * pitch + at) : place);
    }
  }
}

}  // namespace tiny::detail::tiled
