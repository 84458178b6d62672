// From a digit as people draw or photograph it to one as MNIST has it, in the order of the steps.
#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "../plane.h"

namespace tiny::detail::data {

// All the steps below. Throws if the page is blank.
Plane prepare_digit(const Picture& picture, int height, int width);

// 1. The inside of a sheet on a table, or of a frame, if the picture shows one.
std::optional<Box> find_page(const Picture& picture);

// 2. How far each pixel stands out from the paper around it, whatever the colours and the light.
struct Ink {
  Plane strength;
  Plane tone;   // the picture in the one channel in which ink is highest
  Plane slope;  // of the tone, which is steep at the edge of a stroke
  float noise;  // how far bare paper stands out, at most
};
// What lies along the border is taken to go on beyond it, as a shadow or a table does, unless the
// picture is known to be cut close to the digit.
enum class Border { open, close };
Ink find_ink(const Picture& picture, Box part, Border border);

// 3. Takes the shadow of a hand away. Nothing if the ink is light, or itself reaches the border.
std::optional<Ink> without_shadows(Ink ink);

// 4. Takes the lines of ruled or squared paper away.
void erase_rules(Ink& ink);

// 5. One where the digit is, and zero on paper, specks and smudges. Nothing for a blank page.
struct Strokes {
  Plane mask;
  Box box;
};
std::optional<Strokes> find_strokes(const Ink& ink);

// 6. Gives the strokes the width of MNIST's pens, fits them to a box and centres them by mass.
Plane fit_digit(const Strokes& strokes, int height, int width);

// People put the digit near the middle, and clutter lies at the edges: 1 falling to 0 there.
inline float centrality(const Plane& plane, int y, int x) {
  const float down = (y + 0.5F) / plane.height, across = (x + 0.5F) / plane.width;
  return std::sqrt(16 * down * (1 - down) * across * (1 - across));
}

struct Point {
  int y, x;

  Box box() const { return {y, x, y + 1, x + 1}; }
};

// Pixels that touch one another, by a side or a corner.
struct Blob {
  std::vector<Point> points;
  Box box;
};

// The blobs among the pixels that are not zero.
std::vector<Blob> find_blobs(Plane mask);

}  // namespace tiny::detail::data
