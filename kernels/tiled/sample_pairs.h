// Packs a batch for the weight gradient, two samples at a time.
//
// The micro-kernel adds the products of a word's two int16 halves to the same sum. A weight's
// gradient is summed over pixels and samples, so a word can hold the same place in two samples:
//
//   [ sample 0 | sample 1 ]  [ sample 0 | sample 1 ]  ...     in H, W, C order
//
// A float fills a word alone, so in float a "pair" is one sample.
#pragma once

#include "../runtime/vectorized.h"
#include "crop.h"
#include "formats.h"

namespace tiny::detail::tiled {

template <class Format>
using Word = std::conditional_t<Format::per_word == 1, float, uint32_t>;

// If the batch is odd, the second half of its last pair is zero.
template <class Format>
struct SamplePair {
  using Value = typename Format::Value;
  const Value *first, *second;
  int zero_point;
  uint32_t keep;

  SamplePair(Images<Value> images, int pair, int batch)
      : first(images.data + int64_t{pair} * Format::per_word * images.shape.size()),
        second(first),
        zero_point(images.zero_point),
        keep(0xFFFF) {
    if (Format::per_word == 2 && 2 * pair + 1 < batch) {
      second += images.shape.size();
      keep = 0xFFFFFFFF;
    }
  }

  Word<Format> word(Value low, Value high) const {
    if constexpr (Format::per_word == 1) {
      return low;
    } else {
      return word_of_pair(low - zero_point, high - zero_point) & keep;
    }
  }

  Word<Format> padding() const { return 0; }

  void pack(int at, Word<Format>* __restrict words, int count) const {
    const Value* __restrict low = first + at;
    const Value* __restrict high = second + at;
    for (int i = 0; i < count; ++i) words[i] = word(low[i], high[i]);
  }
};

template <class Samples, class Packed>
void pack_samples_loop(Samples samples, Shape shape, Rectangle part, Packed* words) {
  crop(shape, part, samples.padding(), words,
       [&](int at, Packed* to, int count) { samples.pack(at, to, count); });
}

// Packs a rectangle of a SamplePair, or of a SampleQuad.
template <class Samples, class Packed>
void pack_samples(Samples samples, Shape shape, Rectangle part, Packed* words) {
  vectorized<pack_samples_loop<Samples, Packed>>(samples, shape, part, words);
}

// Copies `width` words out of every pixel, in whole vectors. Where that is more than the channels
// that are left, it takes whatever follows: those columns' sums are never read.
inline void copy_panel(const std::byte* __restrict from, int pixels, int pitch, int width,
                       std::byte* __restrict to) {
  for (int pixel = 0; pixel < pixels; ++pixel, from += pitch * word_bytes) {
    for (int i = 0; i < width * word_bytes; i += 32, to += 32) copy_vector(to, from + i);
  }
}

}  // namespace tiny::detail::tiled
