#include "preparation.h"

#include <algorithm>
#include <cmath>

namespace tiny {

bool detail::is_prepared_digit(std::span<const uint8_t> pixels, Shape shape) {
  if (*std::max_element(pixels.begin(), pixels.end()) <= 127) return false;
  // The ink's centre of mass, and the box around it.
  float mass = 0, mass_y = 0, mass_x = 0;
  int top = shape.height, left = shape.width, bottom = 0, right = 0;
  for (int y = 0; y < shape.height; ++y) {
    for (int x = 0; x < shape.width; ++x) {
      const float ink = pixels[y * shape.width + x];
      if (ink == 0) continue;
      mass += ink;
      mass_y += ink * y;
      mass_x += ink * x;
      top = std::min(top, y);
      left = std::min(left, x);
      bottom = std::max(bottom, y + 1);
      right = std::max(right, x + 1);
    }
  }
  const auto is_central = [](float place, int side) {
    return std::abs((place + 0.5F) / side - 0.51F) < 0.03F;
  };
  const float share =
      std::max(1.0F * (bottom - top) / shape.height, 1.0F * (right - left) / shape.width);
  return is_central(mass_y / mass, shape.height) && is_central(mass_x / mass, shape.width) &&
         std::abs(share - digit_share) < 0.15F;
}

Preparation detect_preparation(const Dataset& data) {
  const Shape shape = data.shape();
  if (data.empty() || shape.channels != 1 || shape.height < 8 || shape.width < 8) {
    return Preparation::resize;
  }
  const int count = std::min(data.size(), 200);
  int prepared = 0;
  Batch batch;
  std::vector<uint8_t> pixels(shape.size());
  for (int64_t i = 0; i < count; ++i) {
    const int sample = static_cast<int>(i * data.size() / count);
    data.gather({&sample, 1}, batch);
    std::transform(batch.images.begin(), batch.images.end(), pixels.begin(), [](float value) {
      return static_cast<uint8_t>(std::lround(255 * std::clamp(value, 0.0F, 1.0F)));
    });
    prepared += detail::is_prepared_digit(pixels, shape);
  }
  return 10 * prepared >= 8 * count ? Preparation::digits : Preparation::resize;
}

}  // namespace tiny
