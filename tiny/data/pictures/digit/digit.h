// Turns a drawn or photographed digit into a picture like MNIST's. The steps are listed in order.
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
// Whatever touches the border is assumed to continue beyond it, as a shadow or a table does. That
// is not assumed if the picture is known to be cropped close to the digit.
enum class Border { open, close };
Ink find_ink(const Picture& picture, Box part, Border border);

// 3. Removes the shadow of a hand. Returns nothing if the ink is light, or reaches the border.
std::optional<Ink> without_shadows(Ink ink);

// 4. Takes the lines of ruled or squared paper away.
void erase_rules(Ink& ink);

// 5. A mask that is 1 on the digit, and 0 on paper, specks and smudges. Returns nothing for a blank
// page.
struct Strokes {
  Plane mask;
  Box box;
};
std::optional<Strokes> find_strokes(const Ink& ink);

// 6. Gives the strokes the width of MNIST's pens, fits them to a box and centres them by mass.
Plane fit_digit(const Strokes& strokes, int height, int width);

// A weight that is 1 in the middle and falls to 0 at the edges. People put the digit near the
// middle.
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
