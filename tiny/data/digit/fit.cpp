// MNIST was made from black-and-white scans: each was fitted to 20x20 in its own proportions, which
// made its edges grey, and moved by whole pixels to put its centre of mass at (14, 14).
#include <cmath>

#include "../load.h"
#include "digit.h"

namespace tiny::detail::data {
namespace {

// MNIST's usual stroke, as a share of the digit's longer side.
constexpr float usual_stroke = 0.12F;

struct Mass {
  float total = 0, y = 0, x = 0;
  Box box;  // of all that is not zero
};

Mass mass_of(const Plane& plane) {
  Mass mass{.box = {plane.height, plane.width, 0, 0}};
  for (int y = 0; y < plane.height; ++y) {
    for (int x = 0; x < plane.width; ++x) {
      if (plane(y, x) == 0) continue;
      mass.total += plane(y, x);
      mass.y += plane(y, x) * y;
      mass.x += plane(y, x) * x;
      mass.box = mass.box.joined({y, x, y + 1, x + 1});
    }
  }
  mass.y /= std::max(mass.total, 1e-9F);
  mass.x /= std::max(mass.total, 1e-9F);
  return mass;
}

// A stroke's area is its width times its length, and its outline is twice its length.
float stroke_width(const Plane& mask) {
  return 2 * mass_of(mask).total / mass_of(slopes(blurred(mask))).total;
}

// Steps along the axes alone would draw with a diamond, and square steps with a square. Three of
// the first to two of the second make a nearly round pen.
Plane thickened(Plane mask, int radius) {
  const int square_steps = radius * 2 / 5;
  mask = dilated(mask, square_steps, square_steps);
  for (int step = square_steps; step < radius; ++step) {
    const Plane across = dilated(mask, 0, 1);
    mask = dilated(mask, 1, 0);
    for (size_t i = 0; i < mask.values.size(); ++i)
      mask.values[i] = std::max(mask.values[i], across.values[i]);
  }
  return mask;
}

}  // namespace

Plane fit_digit(const Strokes& strokes, int height, int width) {
  const float size = static_cast<float>(strokes.box.longer());
  Plane mask = cropped(strokes.mask, strokes.box.grown(strokes.box.longer() / 10 + 3));
  // The radius r makes the stroke and the digit both 2r wider.
  const float radius = (usual_stroke * size - stroke_width(mask)) / (2 * (1 - usual_stroke));
  mask = thickened(mask, std::max(0L, std::lround(radius)));
  mask = cropped(mask, mass_of(mask).box);

  const float scale =
      digit_share * std::min(1.0F * height / mask.height, 1.0F * width / mask.width);
  const auto scaled = [&](int side) { return std::max<int>(1, std::lround(side * scale)); };
  Plane digit = resized(mask, scaled(mask.height), scaled(mask.width));
  // Resizing blurs more than MNIST's did, so the middle tones are stretched.
  const float top = quantile(digit.values, 1);
  for (float& value : digit.values)
    value = 255 * std::clamp((value / top - 0.1F) / 0.75F, 0.0F, 1.0F);

  const Mass mass = mass_of(digit);
  const int y = std::lround(mass.y) - height / 2, x = std::lround(mass.x) - width / 2;
  return cropped(digit, {y, x, y + height, x + width});
}

bool is_prepared_digit(std::span<const uint8_t> pixels, Shape shape) {
  const Plane plane{shape.height, shape.width, {pixels.begin(), pixels.end()}};
  const Mass mass = mass_of(plane);
  const auto is_central = [](float place, int side) {
    return std::abs((place + 0.5F) / side - 0.51F) < 0.03F;
  };
  const float share =
      std::max(1.0F * mass.box.height() / shape.height, 1.0F * mass.box.width() / shape.width);
  return is_central(mass.y, shape.height) && is_central(mass.x, shape.width) &&
         std::abs(share - digit_share) < 0.15F && quantile(plane.values, 1) > 127;
}

}  // namespace tiny::detail::data

tiny::Preparation tiny::detect_preparation(const Dataset& data) {
  const Shape shape = data.shape();
  if (data.empty() || shape.channels != 1 || shape.height < 8 || shape.width < 8)
    return Preparation::resize;
  const int count = std::min(data.size(), 200);
  int prepared = 0;
  Batch batch;
  for (int64_t i = 0; i < count; ++i) {
    const int sample = static_cast<int>(i * data.size() / count);
    data.gather({&sample, 1}, batch);
    prepared += detail::data::is_prepared_digit(to_picture(batch.images).pixels, shape);
  }
  return 10 * prepared >= 8 * count ? Preparation::digits : Preparation::resize;
}
