// One channel of a picture as real values, and the filters that preparing pictures needs.
#pragma once

#include <algorithm>
#include <vector>

#include "picture.h"

namespace tiny::detail::data {

// The rows from `top` to `bottom` - 1, and the columns from `left` to `right` - 1.
struct Box {
  int top = 0, left = 0, bottom = 0, right = 0;

  int height() const { return bottom - top; }
  int width() const { return right - left; }
  int longer() const { return std::max(height(), width()); }
  int shorter() const { return std::min(height(), width()); }
  Box grown(int by) const { return {top - by, left - by, bottom + by, right + by}; }
  Box joined(Box b) const {
    return {std::min(top, b.top), std::min(left, b.left), std::max(bottom, b.bottom),
            std::max(right, b.right)};
  }
  Box within(Box b) const {
    return {std::max(top, b.top), std::max(left, b.left), std::min(bottom, b.bottom),
            std::min(right, b.right)};
  }
  bool holds(Box b) const { return b.within(*this) == b; }
  bool operator==(const Box&) const = default;
};

struct Plane {
  int height = 0, width = 0;
  std::vector<float> values = std::vector<float>(height * width);

  Box box() const { return {0, 0, height, width}; }
  bool has(int y, int x) const { return y >= 0 && y < height && x >= 0 && x < width; }
  float& operator()(int y, int x) { return values[y * width + x]; }
  float operator()(int y, int x) const { return values[y * width + x]; }
  // Past an edge, the value at that edge.
  float nearest(int y, int x) const {
    return (*this)(std::clamp(y, 0, height - 1), std::clamp(x, 0, width - 1));
  }
};

inline Box whole(const Picture& picture) {
  return {0, 0, picture.shape.height, picture.shape.width};
}

// A part of a picture, stretched to a size, one plane a channel.
std::vector<Plane> view(const Picture& picture, Box part, int height, int width);
// The same in its own proportions, with `longer` pixels on its longer side.
std::vector<Plane> view(const Picture& picture, Box part, int longer);

Plane resized(const Plane& plane, int height, int width);
Plane cropped(const Plane& plane, Box part);  // zero where `part` reaches past the plane
Plane flipped(const Plane& plane);            // rows become columns
Plane negated(Plane plane);
Plane blurred(const Plane& plane);  // by 1 2 1, both ways

Plane slopes(const Plane& plane);  // how fast the values change, a pixel

// The largest value within so many rows and columns of each pixel.
Plane dilated(Plane plane, int rows, int columns);
// First the smallest value in such a window, and then the largest. That removes narrow peaks.
Plane opened(const Plane& plane, int rows, int columns);

// What stands above its surroundings and is too small to hold such a window: the "top hat". Slopes,
// steps and wide areas give zero.
Plane peaks(const Plane& plane, int rows, int columns);

// The sum of a plane's values, and their centre.
struct Mass {
  float total = 0, y = 0, x = 0;
  Box box;  // of all that is not zero
};
Mass mass_of(const Plane& plane);

// The value that this share of the values lie below.
float quantile(std::vector<float> values, float share);

}  // namespace tiny::detail::data
