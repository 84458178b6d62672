// The weight gradient with instructions that multiply four 8-bit codes. As in sample_pairs.h, a
// word holds the same place in several samples, here four.
//
// A code minus its zero point needs nine bits, so the words hold a = x - an offset (0, or 128 if
// the instruction takes int8) and b = g - 128. With za and zb for what is left of the two zero
// points,
//
//   sum of (a - za) * (b - zb)  =  sum of a * b  -  za * sum of b  -  zb * sum of (a - za)
//
// The micro-kernel makes the first sum. The other two are cheap: one has a value for each channel
// of the gradient, and the other for each place in the window.
#pragma once

#include <array>

#include "sample_pairs.h"

namespace tiny::detail::tiled {

class SampleQuad {
 public:
  // A sample that the batch lacks gets the code `missing`.
  SampleQuad(Images<uint8_t> images, int quad, int batch, int offset, int missing)
      : flip_(in_all_bytes(offset)), padding_(in_all_bytes(images.zero_point) ^ flip_) {
    const int count = std::min(batch - 4 * quad, 4);
    for (int i = 0; i < 4; ++i) {
      samples_[i] = images.data + int64_t{4 * quad + std::min(i, count - 1)} * images.shape.size();
    }
    keep_ = 0xFFFFFFFF >> 8 * (4 - count);
    flip_ ^= in_all_bytes(missing) & ~keep_;
  }

  uint32_t padding() const { return padding_; }

  void pack(int at, uint32_t* __restrict words, int count) const {
    const uint8_t* __restrict a = samples_[0] + at, * __restrict b = samples_[1] + at;
    const uint8_t* __restrict c = samples_[2] + at, * __restrict d = samples_[3] + at;
    const uint32_t keep = keep_, flip = flip_;
    for (int i = 0; i < count; ++i) {
      const auto low = static_cast<uint16_t>(a[i] | b[i] << 8);
      const auto high = static_cast<uint16_t>(c[i] | d[i] << 8);
      words[i] = (word_of_pair(low, high) & keep) ^ flip;
    }
  }

 private:
  static uint32_t in_all_bytes(int code) { return 0x01010101U * code; }

  std::array<const uint8_t*, 4> samples_{};
  uint32_t flip_, padding_, keep_ = 0;
};

// totals[i] = the sum over some samples of (code i - centre)
inline void add_up_samples(Images<uint8_t> images, int first, int end, int centre,
                           int64_t* __restrict totals) {
  constexpr int run = 1024, most = 256;  // a uint16 holds the sum of so many codes
  const int size = images.shape.size();
  std::fill_n(totals, size, int64_t{-centre} * (end - first));
  for (int at = 0; at < size; at += run) {
    const int count = std::min(run, size - at);
    for (int from = first; from < end; from += most) {
      std::array<uint16_t, run> sums{};
      for (int64_t n = from; n < std::min(from + most, end); ++n) {
        const uint8_t* __restrict codes = images.data + n * size + at;
        for (int i = 0; i < count; ++i) sums[i] += codes[i];
      }
      for (int i = 0; i < count; ++i) totals[at + i] += sums[i];
    }
  }
}

// These two functions add up a picture of totals over the places that one tap of a window visits.
// The first adds up the rows that the taps of row `ky` visit, and gives one row.
inline void add_up_rows(const int64_t* __restrict totals, Shape shape, const Window& window,
                        int places, int ky, int64_t* __restrict row) {
  const int64_t length = int64_t{shape.width} * shape.channels;
  std::fill_n(row, length, 0);
  for (int place = 0; place < places; ++place) {
    const int y = window.row(place, ky);
    if (y < 0 || y >= shape.height) continue;
    for (int64_t i = 0; i < length; ++i) row[i] += totals[y * length + i];
  }
}

// The second adds up the pixels of that row which the tap `kx` visits, for each channel.
inline void add_up_columns(const int64_t* __restrict row, Shape shape, const Window& window,
                           int places, int kx, int64_t* __restrict sums) {
  std::fill_n(sums, shape.channels, 0);
  for (int place = 0; place < places; ++place) {
    const int x = window.column(place, kx);
    if (x < 0 || x >= shape.width) continue;
    for (int c = 0; c < shape.channels; ++c) sums[c] += row[x * shape.channels + c];
  }
}

// sums[i] -= of_row + of_columns[i]. An int32 may wrap around on the way, as its true sum fits.
template <class Total>
void subtract_offsets(Total* __restrict sums, int64_t of_row, const int64_t* __restrict of_columns,
                      int count) {
  for (int i = 0; i < count; ++i) sums[i] = static_cast<Total>(sums[i] - of_row - of_columns[i]);
}

}  // namespace tiny::detail::tiled
