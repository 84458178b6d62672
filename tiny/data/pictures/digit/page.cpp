// A page is a large rectangle, solid or drawn, that differs in colour from the picture's border.
#include <cmath>

#include "digit.h"

namespace tiny::detail::data {
namespace {

constexpr int search_size = 256;

float border_median(const Plane& plane) {
  std::vector<float> border;
  for (int y = 0; y < plane.height; ++y)
    border.insert(border.end(), {plane(y, 0), plane(y, plane.width - 1)});
  for (int x = 0; x < plane.width; ++x)
    border.insert(border.end(), {plane(0, x), plane(plane.height - 1, x)});
  return quantile(border, 0.5F);
}

Plane unlike_border(const std::vector<Plane>& planes) {
  Plane distance{planes[0].height, planes[0].width};
  for (const Plane& plane : planes) {
    const float border = border_median(plane);
    for (size_t i = 0; i < plane.values.size(); ++i) {
      distance.values[i] = std::max(distance.values[i], std::abs(plane.values[i] - border));
    }
  }
  const float least = std::max(12.0F, 0.45F * quantile(distance.values, 0.99F));
  for (float& value : distance.values) value = value > least;
  return distance;
}

// Fills each row between its first and last pixel.
Plane rows_spanned(Plane mask) {
  for (auto row = mask.values.begin(); row != mask.values.end(); row += mask.width) {
    const auto last =
        std::find(std::make_reverse_iterator(row + mask.width), std::make_reverse_iterator(row), 1)
            .base();
    std::fill(std::find(row, last, 1), last, 1);
  }
  return mask;
}

// The blob with its holes and notches, which is where the digit is.
Plane filled(const Blob& blob, Box all) {
  Plane shape{all.height(), all.width()};
  for (const auto [y, x] : blob.points) shape(y, x) = 1;
  return flipped(rows_spanned(flipped(rows_spanned(shape))));
}

// How much of the smallest rectangle around it, at any tilt, the shape fills. An oval has 0.79.
float rectangularity(const Plane& shape) {
  std::vector<Point> outline;
  float area = 0, best = 0;
  for (int y = 0; y < shape.height; ++y) {
    for (int x = 0; x < shape.width; ++x) {
      area += shape(y, x);
      const bool is_inner =
          x > 0 && x + 1 < shape.width && shape(y, x - 1) != 0 && shape(y, x + 1) != 0;
      if (shape(y, x) != 0 && !is_inner) outline.push_back({y, x});
    }
  }
  for (int step = -30; step <= 30; ++step) {
    const float slope = static_cast<float>(step) / 60;
    const auto extent = [&](float down, float across) {
      const auto along = [&](Point p) { return p.y * down + p.x * across; };
      const auto [low, high] = std::minmax_element(
          outline.begin(), outline.end(), [&](Point a, Point b) { return along(a) < along(b); });
      return along(*high) - along(*low) + 1;
    };
    best = std::max(best, area * (1 + slope * slope) / (extent(1, slope) * extent(-slope, 1)));
  }
  return best;
}

float share_outside(const Plane& shape, Box line) {
  const Plane part = cropped(shape, line);
  return 1.0F * std::count(part.values.begin(), part.values.end(), 0) / part.values.size();
}

// Moves the worst side in until all four lie on the shape.
Box inscribed(const Plane& shape, Box box) {
  while (box.shorter() > 0) {
    const auto [top, left, bottom, right] = box;
    const float sides[] = {share_outside(shape, {top, left, top + 1, right}),
                           share_outside(shape, {top, left, bottom, left + 1}),
                           share_outside(shape, {bottom - 1, left, bottom, right}),
                           share_outside(shape, {top, right - 1, bottom, right})};
    const int worst = argmax(sides);
    if (sides[worst] == 0) break;
    box = {top + (worst == 0), left + (worst == 1), bottom - (worst == 2), right - (worst == 3)};
  }
  return box;
}

}  // namespace

std::optional<Box> find_page(const Picture& picture) {
  const Plane mask = unlike_border(view(picture, whole(picture), search_size));
  const std::vector<Blob> blobs = find_blobs(mask);
  const auto area = [](const Blob& blob) { return blob.box.height() * blob.box.width(); };
  const auto largest = std::max_element(blobs.begin(), blobs.end(),
                                        [&](auto& a, auto& b) { return area(a) < area(b); });
  if (blobs.empty() || 4 * largest->box.shorter() < mask.box().shorter()) return std::nullopt;
  // A blob that lies along the border may be a shadow, so it is not taken for a page. If it is a
  // page after all, find_ink can still handle the picture.
  const auto on_border =
      std::count_if(largest->points.begin(), largest->points.end(),
                    [&](Point p) { return !mask.box().holds(p.box().grown(1)); });
  if (2 * on_border > largest->box.shorter()) return std::nullopt;

  const Plane shape = filled(*largest, mask.box());
  if (rectangularity(shape) < 0.91F) return std::nullopt;
  Box box = inscribed(shape, largest->box);

  // A drawn frame is itself the blob, and its line must be left outside.
  Plane enclosed = shape;
  for (const auto [y, x] : largest->points) enclosed(y, x) = 0;
  const bool is_frame = share_outside(enclosed, largest->box) < 0.75F;
  // A narrow rectangle is more likely the digit itself: a square 0, or a thick 1.
  if (box.width() < (is_frame ? 0.75F : 0.45F) * box.height()) return std::nullopt;
  if (is_frame) {
    const std::vector<Blob> holes = find_blobs(enclosed);
    const auto hole = std::max_element(holes.begin(), holes.end(), [](auto& a, auto& b) {
      return a.points.size() < b.points.size();
    });
    if (hole->points.size() < 0.6 * area(*largest)) return std::nullopt;
    box = box.within(hole->box);
  }
  box = box.grown(-1 - box.shorter() / 40);

  const auto at = [&](int64_t i) {
    return static_cast<int>(i * whole(picture).longer() / search_size);
  };
  const Box page =
      Box{at(box.top) + 1, at(box.left) + 1, at(box.bottom), at(box.right)}.within(whole(picture));
  return page.shorter() >= 12 ? std::optional(page) : std::nullopt;
}

}  // namespace tiny::detail::data
