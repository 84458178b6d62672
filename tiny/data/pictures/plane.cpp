#include "plane.h"

#include <cmath>

#include "../../../kernels/runtime/layout.h"
#include "../../../kernels/runtime/vectorized.h"

namespace tiny::detail::data {
namespace {

void add_pixels(const uint8_t* __restrict row, int width, int* __restrict sums) {
  for (int x = 0; x < width; ++x) sums[x] += row[x];
}

void add_weighted(const float* __restrict row, int width, float weight, float* __restrict sums) {
  for (int x = 0; x < width; ++x) sums[x] += weight * row[x];
}

void take_largest(const float* above, const float* row, const float* below, int width,
                  float* __restrict largest) {
  for (int x = 0; x < width; ++x) {
    const float up = above[x], here = row[x], down = below[x];
    largest[x] = std::max(here, std::max(up, down));
  }
}

template <class Sum>
void divide_row(const Sum* sums, int width, float divisor, float* means) {
  for (int x = 0; x < width; ++x) means[x] = static_cast<float>(sums[x]) / divisor;
}

// The means of blocks of pixels, so that a large photo is never held as floats.
Plane averaged(const uint8_t* pixels, int stride, Box part, int height, int width) {
  Plane plane{height, width};
  const auto edge = [](int64_t i, int size, int count) {
    return static_cast<int>(i * size / count);
  };
  std::vector<int> sides(width + 1);
  for (int x = 0; x <= width; ++x) sides[x] = edge(x, part.width(), width);
  std::vector<int> columns(part.width());  // the sum of each column, over one row of blocks
  for (int y = 0; y < height; ++y) {
    const int top = part.top + edge(y, part.height(), height),
              bottom = part.top + edge(y + 1, part.height(), height);
    std::fill(columns.begin(), columns.end(), 0);
    for (int row = top; row < bottom; ++row) {
      vectorized<add_pixels>(pixels + row * stride + part.left, part.width(), columns.data());
    }
    if (width == part.width()) {  // each block is one column wide
      vectorized<divide_row<int>>(columns.data(), width, static_cast<float>(bottom - top),
                                  &plane(y, 0));
      continue;
    }
    for (int x = 0; x < width; ++x) {
      const int left = sides[x], right = sides[x + 1];
      int64_t sum = 0;
      for (int column = left; column < right; ++column) sum += columns[column];
      plane(y, x) = static_cast<float>(sum) / static_cast<float>((bottom - top) * (right - left));
    }
  }
  return plane;
}

// Each new row is a weighted mean of the old rows near its centre. The weights form a triangle that
// reaches one row each way, old or new, whichever is taller. None is negative, so edges get no halo
// and zero stays zero. Past an edge, the row at that edge counts again.
Plane stretched_down(const Plane& plane, int height) {
  Plane result{height, plane.width};
  const double step = static_cast<double>(plane.height) / height, reach = std::max(step, 1.0);
  for (int y = 0; y < height; ++y) {
    const double centre = (y + 0.5) * step - 0.5;
    float total = 0;
    float* sums = result.values.data() + y * plane.width;
    for (int row = static_cast<int>(std::floor(centre - reach)) + 1; row < centre + reach; ++row) {
      const auto weight = static_cast<float>(reach - std::abs(row - centre));
      const int from = std::clamp(row, 0, plane.height - 1);
      vectorized<add_weighted>(plane.values.data() + from * plane.width, plane.width, weight, sums);
      total += weight;
    }
    vectorized<divide_row<float>>(sums, plane.width, total, sums);
  }
  return result;
}

// Each pass doubles the reach, so a wide window costs little more than a narrow one.
Plane dilated_down(Plane plane, int rows) {
  if (rows <= 0) return plane;
  Plane before{plane.height, plane.width};
  const auto row_of = [](Plane& whole, int y) { return whole.values.data() + y * whole.width; };
  for (int reach = 0; reach < rows;) {
    const int step = std::min(reach + 1, rows - reach);
    std::swap(before, plane);
    for (int y = 0; y < plane.height; ++y) {
      const int above = std::max(y - step, 0), below = std::min(y + step, plane.height - 1);
      vectorized<take_largest>(row_of(before, above), row_of(before, y), row_of(before, below),
                               plane.width, row_of(plane, y));
    }
    reach += step;
  }
  return plane;
}

}  // namespace

std::vector<Plane> view(const Picture& picture, Box part, int height, int width) {
  const auto reduced = [](int from, int to) { return from / std::max(1, from / (2 * to)); };
  std::vector<Plane> planes(picture.shape.channels);
  for (int c = 0; c < picture.shape.channels; ++c) {
    const Plane means =
        averaged(&picture.pixels[c * picture.shape.pixels()], picture.shape.width, part,
                 reduced(part.height(), height), reduced(part.width(), width));
    planes[c] = resized(means, height, width);
  }
  return planes;
}

std::vector<Plane> view(const Picture& picture, Box part, int longer) {
  const auto scaled = [&](int64_t side) {
    return std::max<int>(1, (side * longer + part.longer() / 2) / part.longer());
  };
  return view(picture, part, scaled(part.height()), scaled(part.width()));
}

Plane resized(const Plane& plane, int height, int width) {
  if (height == plane.height && width == plane.width) return plane;
  return flipped(stretched_down(flipped(stretched_down(plane, height)), width));
}

Plane cropped(const Plane& plane, Box part) {
  Plane result{part.height(), part.width()};
  const Box shared = part.within(plane.box());
  for (int y = shared.top; y < shared.bottom; ++y) {
    for (int x = shared.left; x < shared.right; ++x)
      result(y - part.top, x - part.left) = plane(y, x);
  }
  return result;
}

Plane flipped(const Plane& plane) {
  Plane result{plane.width, plane.height};
  if (plane.values.empty()) return result;
  transpose(plane.values.data(), 1, plane.height, plane.width, result.values.data());
  return result;
}

Plane negated(Plane plane) {
  for (float& value : plane.values) value = -value;
  return plane;
}

Plane blurred(const Plane& plane) {
  Plane result = plane;
  for (int axis = 0; axis < 2; ++axis) {
    const Plane before = flipped(result);
    result = before;
    for (int y = 0; y < before.height; ++y) {
      const int above = std::max(y - 1, 0), below = std::min(y + 1, before.height - 1);
      for (int x = 0; x < before.width; ++x)
        result(y, x) = (before(above, x) + 2 * before(y, x) + before(below, x)) / 4;
    }
  }
  return result;
}

Plane slopes(const Plane& plane) {
  Plane result{plane.height, plane.width};
  for (int y = 0; y < plane.height; ++y) {
    for (int x = 0; x < plane.width; ++x) {
      const float down = plane.nearest(y + 1, x) - plane.nearest(y - 1, x);
      const float across = plane.nearest(y, x + 1) - plane.nearest(y, x - 1);
      result(y, x) = std::sqrt(down * down + across * across) / 2;
    }
  }
  return result;
}

Plane dilated(Plane plane, int rows, int columns) {
  plane = dilated_down(std::move(plane), rows);
  return columns == 0 ? plane : flipped(dilated_down(flipped(plane), columns));
}

Plane opened(const Plane& plane, int rows, int columns) {
  return dilated(negated(dilated(negated(plane), rows, columns)), rows, columns);
}

Plane peaks(const Plane& plane, int rows, int columns) {
  Plane result = opened(plane, rows, columns);
  for (size_t i = 0; i < result.values.size(); ++i)
    result.values[i] = plane.values[i] - result.values[i];
  return result;
}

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

float quantile(std::vector<float> values, float share) {
  const auto place = values.begin() + static_cast<int64_t>(share * (values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

}  // namespace tiny::detail::data
