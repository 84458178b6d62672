#include "augment.h"

#include <algorithm>
#include <vector>

#include "../../kernels/base/fail.h"

namespace tiny {
namespace {

// Moves `count` values along by `distance`, which may be negative, and fills the gap with zeros.
void slide(float* values, int count, int distance) {
  float* end = values + count;
  if (distance > 0) {
    std::copy_backward(values, end - distance, end);
    std::fill(values, values + distance, 0.0F);
  } else if (distance < 0) {
    std::copy(values - distance, end, values);
    std::fill(end + distance, end, 0.0F);
  }
}

// A random part of one side of a picture, stretched to the length of the whole side.
class CroppedSide {
 public:
  CroppedSide(int pixels, double least_share, Random& random)
      : last_(pixels - 1),
        share_(random.uniform(static_cast<float>(least_share), 1)),
        start_(random.uniform(0, (1 - share_) * static_cast<float>(last_))) {}

  // A new pixel lies between two old ones. `weight` says how near it is to the second.
  struct Between {
    int first, second;
    float weight;

    float mix(float a, float b) const { return a + weight * (b - a); }
  };
  Between source_of(int pixel) const {
    const float place = start_ + share_ * static_cast<float>(pixel);
    const int first = std::min(static_cast<int>(place), last_);
    return {first, std::min(first + 1, last_), place - static_cast<float>(first)};
  }

 private:
  int last_;
  float share_, start_;
};

// Crops picture `n` with bilinear interpolation.
void crop_picture(Tensor& images, int n, double least_share, Random& random) {
  const auto [samples, channels, height, width] = images.dims();
  const CroppedSide rows(height, least_share, random), columns(width, least_share, random);
  // These keep their memory from one batch to the next.
  thread_local std::vector<float> stretched;
  thread_local std::vector<CroppedSide::Between> sources;
  stretched.resize(int64_t{height} * width);
  sources.clear();
  for (int x = 0; x < width; ++x) sources.push_back(columns.source_of(x));
  for (int c = 0; c < channels; ++c) {
    // Each row is stretched sideways first. A new row then mixes two of those rows.
    float* pixel = stretched.data();
    for (int y = 0; y < height; ++y) {
      const float* old = &images(n, c, y);
      for (const CroppedSide::Between column : sources)
        *pixel++ = column.mix(old[column.first], old[column.second]);
    }
    pixel = &images(n, c);
    for (int y = 0; y < height; ++y, pixel += width) {
      const CroppedSide::Between row = rows.source_of(y);
      const float* above = stretched.data() + int64_t{row.first} * width;
      const float* below = stretched.data() + int64_t{row.second} * width;
      std::transform(above, above + width, below, pixel,
                     [row](float a, float b) { return row.mix(a, b); });
    }
  }
}

}  // namespace

void augment(Tensor& images, const Augmentation& how, Random& random) {
  const auto [samples, channels, height, width] = images.dims();
  if (how.shift < 0 || how.shift >= std::max(height, width)) {
    detail::fail("pictures of {}x{} can be shifted by 0 to {} pixels, not by {}", height, width,
                 std::max(height, width) - 1, how.shift);
  }
  if (!(how.crop > 0 && how.crop <= 1)) {
    detail::fail("a crop keeps a share of each side that is over 0 and at most 1, got {}",
                 how.crop);
  }
  if (!how.moves_pictures()) return;

  // A signal that is one row high moves sideways only.
  const auto distance_within = [&](int side) {
    const int most = std::min(how.shift, side - 1);
    return random.below(2 * most + 1) - most;
  };
  for (int n = 0; n < samples; ++n) {
    if (how.crop < 1) crop_picture(images, n, how.crop, random);
    const int down = distance_within(height);
    const int right = distance_within(width);
    const bool mirror = how.flip && random.below(2) == 1;
    for (int c = 0; c < channels; ++c) {
      slide(&images(n, c), height * width, down * width);
      for (int y = 0; y < height; ++y) {
        float* row = &images(n, c, y);
        if (mirror) std::reverse(row, row + width);
        slide(row, width, right);
      }
    }
  }
}

}  // namespace tiny
