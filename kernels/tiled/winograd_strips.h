// How Winograd's method cuts a batch into "strips", which are rows of tiles.
//
// The images are stacked, `period` rows apart. Usually each image starts a new strip. But an image
// of 13 rows would then cost 16 rows. So if it saves rows, two images are separated only by their
// padding, which they share. A strip may then cover parts of two images.
#pragma once

#include <algorithm>
#include <array>

#include "crop.h"
#include "formats.h"
#include "winograd_transforms.h"

namespace tiny::detail::tiled::winograd {

class Strips {
 public:
  // The first window starts `top` rows above the source, and `left` columns before it.
  Strips(Shape source, Shape target, int kernel_height, int top, int left)
      : target_(target), top_(top), left_(left) {
    const int bottom = target.height + kernel_height - 1 - top - source.height;
    const int closest = std::max(target.height, source.height + std::max({top, bottom, 0}));
    shares_padding_ = top >= 0 && closest < round_up(target.height, tile_side);
    period_ = shares_padding_ ? closest : round_up(target.height, tile_side);
  }

  int64_t count(int batch) const {
    return divide_up(int64_t{batch - 1} * period_ + target_.height, tile_side);
  }

  // The target's pixels before a strip.
  int64_t first_pixel(int64_t strip, int batch) const {
    return pixels_above(strip * tile_side, batch);
  }

  // Where each of a strip's rows starts, counted from pixel `origin`; -1 if it is in no image.
  std::array<int, tile_side> rows(int64_t strip, int batch, int64_t origin) const {
    std::array<int, tile_side> starts{};
    for (int y = 0; y < tile_side; ++y) {
      const int64_t start = pixels_above(strip * tile_side + y, batch);
      const bool exists = pixels_above(strip * tile_side + y + 1, batch) > start;
      starts[y] = exists ? static_cast<int>(start - origin) : -1;
    }
    return starts;
  }

  // Packs the pixels that a strip reads, which make a picture of this shape.
  void pack(Images<uint8_t> source, int batch, int64_t strip, Shape shape, int16_t* packed) const {
    auto image = static_cast<int>(strip * tile_side / period_);
    int y = static_cast<int>(strip * tile_side % period_) - top_;
    for (int done = 0; done < shape.height; y = 0, ++image) {
      const int left = shape.height - done;
      const int rows = shares_padding_ && image + 1 < batch ? std::min(left, period_ - y) : left;
      vectorized<pack_images<Pairs>>(source, image, 1, Rectangle{y, -left_, rows, shape.width},
                                     source.zero_point,
                                     packed + done * shape.width * shape.channels, 0);
      done += rows;
    }
  }

 private:
  int64_t pixels_above(int64_t row, int batch) const {
    const int64_t rows =
        row / period_ * target_.height + std::min<int64_t>(row % period_, target_.height);
    return std::min(rows, int64_t{batch} * target_.height) * target_.width;
  }

  Shape target_;
  int top_, left_, period_;
  bool shares_padding_;
};

}  // namespace tiny::detail::tiled::winograd
