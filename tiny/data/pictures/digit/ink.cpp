// Ink is what is narrow and unlike its surroundings. Paper may have any colour and uneven light.
#include <cmath>

#include "digit.h"

namespace tiny::detail::data {
namespace {

constexpr int working_size = 256;
constexpr int widest_stroke = working_size / 3;

// The paper at a point: most pixels near it are paper, so their median is. Past the picture's edge
// the edge is repeated a little, for a digit that is cropped so closely that ink is the majority.
float paper_at(const Plane& plane, int y, int x) {
  constexpr int reach = working_size / 4, step = reach / 4;
  const Box window = Box{y, x, y + 1, x + 1}.grown(reach).within(plane.box().grown(step));
  std::vector<float> near;
  for (int row = window.top; row < window.bottom; row += step) {
    for (int column = window.left; column < window.right; column += step)
      near.push_back(plane.nearest(row, column));
  }
  return quantile(std::move(near), 0.5F);
}

Plane narrow_peaks(const Plane& plane, Border border) {
  constexpr int reach = widest_stroke / 2;
  if (border == Border::close) return peaks(plane, reach, reach);
  Plane extended{plane.height + 2 * reach, plane.width + 2 * reach};
  for (int y = 0; y < extended.height; ++y) {
    for (int x = 0; x < extended.width; ++x) extended(y, x) = plane.nearest(y - reach, x - reach);
  }
  return cropped(peaks(extended, reach, reach), extended.box().grown(-reach));
}

// Finds weights for the channels under which ink is higher than paper: negative for dark ink, and
// of both signs for red on green. Their sizes add up to one. Each edge in the picture votes with
// its difference from the paper. A shadow's edge hardly differs, since a median follows it.
std::vector<float> ink_direction(const std::vector<Plane>& planes, Border border) {
  const int height = planes[0].height, width = planes[0].width;
  std::vector<float> direction(planes.size());
  for (size_t c = 0; c < planes.size(); ++c) {
    const Plane& plane = planes[c];
    const Plane slope = slopes(plane);
    const Plane above = narrow_peaks(plane, border);
    const Plane below = narrow_peaks(negated(plane), border);
    for (int y = 0; y < height; y += 2) {
      for (int x = 0; x < width; x += 2) {
        const float edge = slope(y, x);
        if (edge < 2) continue;
        const float difference =
            std::clamp(plane(y, x) - paper_at(plane, y, x), -below(y, x), above(y, x));
        direction[c] += difference * edge * edge * centrality(plane, y, x);
      }
    }
  }
  // The votes grow with the cube of the contrast.
  float total = 0;
  for (const float vote : direction) total += std::sqrt(std::abs(vote));
  for (float& vote : direction)
    vote = total > 0 ? std::copysign(std::sqrt(std::abs(vote)), vote) / total : 0;
  return direction;
}

}  // namespace

Ink find_ink(const Picture& picture, Box part, Border border) {
  std::vector<Plane> planes = view(picture, part, working_size);
  for (Plane& plane : planes) plane = blurred(plane);
  const std::vector<float> direction = ink_direction(planes, border);

  Plane tone{planes[0].height, planes[0].width};
  for (size_t c = 0; c < planes.size(); ++c) {
    for (size_t i = 0; i < tone.values.size(); ++i)
      tone.values[i] += direction[c] * planes[c].values[i];
  }
  Plane strength = narrow_peaks(tone, border);

  // Subtracts the paper's level from the strengths. The lowest values are surely paper, so they
  // give its level and its noise. In a normal distribution, the 10% and 30% quantiles are 0.76
  // standard deviations apart.
  const float low = quantile(strength.values, 0.1F), high = quantile(strength.values, 0.3F);
  const float deviation = (high - low) / 0.76F, level = high + deviation / 2;
  for (float& value : strength.values) value = std::max(value - level, 0.0F);
  Plane slope = slopes(tone);
  const float grain = quantile(slope.values, 0.5F);
  for (float& value : slope.values) value = std::max(value - grain, 0.0F);
  return {strength, tone, slope, 3 * deviation};
}

}  // namespace tiny::detail::data
