// Copies a rectangle of an image into the packed form that micro-kernels read. The rectangle may
// reach outside the image. That part is filled with padding, so no kernel has to handle borders.
#pragma once

#include <algorithm>

#include "../quantize/operands.h"
#include "../runtime/vectorized.h"

namespace tiny::detail::tiled {

struct Rectangle {
  int top, left, height, width;
};

// Fills the padding, and calls copy(source offset, target, count) for each run of real values.
// `Word` is what one value becomes.
template <class Word, class Copy>
void crop(Shape shape, Rectangle part, Word padding, Word* target, const Copy& copy) {
  const int top = std::max(part.top, 0), bottom = std::min(part.top + part.height, shape.height);
  const int left = std::max(part.left, 0), right = std::min(part.left + part.width, shape.width);
  const int channels = shape.channels, pitch = part.width * channels;
  Word* const end = target + part.height * pitch;
  if (top >= bottom || left >= right) return std::fill(target, end, padding);
  const bool whole_rows = part.width == shape.width && part.left == 0;
  const int runs = whole_rows ? 1 : bottom - top;
  const int count = (right - left) * channels * (whole_rows ? bottom - top : 1);
  // Filling everything at once is faster than filling the gaps between short runs.
  const bool fills_gaps = runs == 1 || count * sizeof(Word) >= 512 || count == pitch;
  if (!fills_gaps) std::fill(target, end, padding);
  Word* const first = target + (top - part.top) * pitch + (left - part.left) * channels;
  for (int y = 0; y < runs; ++y) {
    if (fills_gaps) std::fill(target, first + y * pitch, padding);
    copy(((top + y) * shape.width + left) * channels, first + y * pitch, count);
    target = first + y * pitch + count;
  }
  if (fills_gaps) std::fill(target, end, padding);
}

template <class Format>
void pack_run(const typename Format::Value* __restrict values, int offset,
              typename Format::Packed* __restrict packed, int count) {
  for (int i = 0; i < count; ++i) packed[i] = Format::pack(values[i], offset);
}

// Packs the same rectangle of `count` images from image `first` on, `pitch` elements apart.
template <class Format>
void pack_images(Images<typename Format::Value> images, int first, int count, Rectangle part,
                 int offset, typename Format::Packed* packed, int pitch) {
  for (int n = 0; n < count; ++n) {
    const auto* image = images.data + int64_t{first + n} * images.shape.size();
    crop(images.shape, part, Format::pack(images.zero_point, offset), packed + n * pitch,
         [&](int at, auto* to, int length) { pack_run<Format>(image + at, offset, to, length); });
  }
}

}  // namespace tiny::detail::tiled
