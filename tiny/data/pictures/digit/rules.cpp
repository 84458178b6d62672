// Removes the lines of ruled paper. Such a line, called a rule, is thin, may be a little tilted,
// and runs from one side of the page to the other.

#include "digit.h"

namespace tiny::detail::data {
namespace {

constexpr int thickest_rule = 9;  // of the 256 pixels that ink is found at

// Marks the lines across `ink` that are nearly all above `least`.
Plane find_lines(const Plane& ink, float least) {
  Plane lines{ink.height, ink.width};
  const int most_gaps = ink.width / 10, most_tilt = ink.width / 7;
  std::vector<int> drops(ink.width);
  for (int tilt = -most_tilt; tilt <= most_tilt; ++tilt) {
    for (int x = 0; x < ink.width; ++x) drops[x] = (2 * x + 1) * tilt / (2 * ink.width);
    for (int start = -most_tilt; start < ink.height + most_tilt; ++start) {
      const auto row = [&](int x) { return start + drops[x]; };
      int gaps = 0, seen = 0;
      for (int x = 0; x < ink.width && gaps <= most_gaps; ++x) {
        if (!ink.has(row(x), x)) continue;
        ++seen;
        gaps += ink(row(x), x) <= least;
      }
      if (10 * gaps > seen || 3 * seen < ink.width) continue;
      for (int x = 0; x < ink.width; ++x) {
        if (ink.has(row(x), x)) lines(row(x), x) = 1;
      }
    }
  }
  return lines;
}

// The rules across `ink`, with a pixel to spare above and below. A thick line is a stroke.
Plane rules_across(const Plane& ink, float least) {
  return dilated(peaks(find_lines(ink, least), thickest_rule / 2 + 1, 0), 1, 0);
}

// Each pixel of a rule takes the weaker of the values just above and below the rule, so that a
// stroke which crosses it stays whole. `rest` is the ink outside all rules. Ink that is much
// stronger than the rules stays as it is.
void mend_across(Plane& mended, const Plane& ink, const Plane& rules, const Plane& rest) {
  std::vector<float> strengths;
  for (size_t i = 0; i < ink.values.size(); ++i) {
    if (rules.values[i] != 0) strengths.push_back(ink.values[i]);
  }
  if (strengths.empty()) return;
  const float stronger = 1.5F * quantile(strengths, 0.85F);
  const Plane beside = dilated(rest, 0, 3);  // a stroke may cross at a slant
  for (int x = 0; x < ink.width; ++x) {
    for (int top = 0, bottom = 0; top < ink.height; top = bottom + 1) {
      for (bottom = top; bottom < ink.height && rules(bottom, x) != 0;) ++bottom;
      const float crossing = std::min(beside.nearest(top - 1, x), beside.nearest(bottom, x));
      for (int y = top; y < bottom; ++y) {
        mended(y, x) = std::max(mended(y, x),
                                ink(y, x) > stronger ? ink(y, x) : std::min(ink(y, x), crossing));
      }
    }
  }
}

}  // namespace

void erase_rules(Ink& ink) {
  Plane& strength = ink.strength;
  // In so narrow a picture, the line from end to end is a closely cropped 1.
  if (5 * strength.width < 2 * strength.height) return;
  const float least = std::max({ink.noise, 3.0F, 0.15F * quantile(strength.values, 0.999F)});
  const Plane across = rules_across(strength, least);
  const Plane down = flipped(rules_across(flipped(strength), least));
  Plane rest = strength;
  for (size_t i = 0; i < rest.values.size(); ++i) {
    if (across.values[i] != 0 || down.values[i] != 0) rest.values[i] = 0;
  }
  // One upright line and nothing else is a 1 that is as tall as the picture.
  const std::vector<Blob> uprights = find_blobs(down);
  if (uprights.size() == 1 && quantile(across.values, 1) == 0 &&
      2 * quantile(rest.values, 0.999F) < quantile(strength.values, 0.999F))
    return;

  Plane mended = rest;
  mend_across(mended, strength, across, rest);
  mended = flipped(mended);
  mend_across(mended, flipped(strength), flipped(down), flipped(rest));
  strength = flipped(mended);
}

}  // namespace tiny::detail::data
