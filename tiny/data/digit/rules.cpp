// A rule is a thin line, perhaps a little tilted, that runs from one side of the page to the other.
#include <cmath>

#include "digit.h"

namespace tiny::detail::data {
namespace {

constexpr int thickest_rule = 9;  // of the 256 pixels that ink is found at

// Marks the lines across `thin` that are nearly all above `least`.
Plane find_rules(const Plane& thin, float least) {
  Plane rules{thin.height, thin.width};
  const int most_gaps = thin.width / 10, most_tilt = thin.width / 7;
  for (int tilt = -most_tilt; tilt <= most_tilt; ++tilt) {
    for (int start = -most_tilt; start < thin.height + most_tilt; ++start) {
      const auto row = [&](int x) { return start + (2 * x + 1) * tilt / (2 * thin.width); };
      int gaps = 0, seen = 0;
      for (int x = 0; x < thin.width && gaps <= most_gaps; ++x) {
        if (!thin.has(row(x), x)) continue;
        ++seen;
        gaps += thin(row(x), x) <= least;
      }
      if (10 * gaps > seen || 3 * seen < thin.width) continue;
      for (int x = 0; x < thin.width; ++x) {
        if (thin.has(row(x), x)) rules(row(x), x) = 1;
      }
    }
  }
  return rules;
}

// Each pixel of a rule takes the weaker of the values just above and below the rule, so that a
// stroke which crosses it stays whole. Ink that is much stronger than the rule stays as it is.
void erase_across(Plane& ink, const Plane& rules) {
  std::vector<float> strengths;
  for (size_t i = 0; i < ink.values.size(); ++i) {
    if (rules.values[i] != 0) strengths.push_back(ink.values[i]);
  }
  if (strengths.empty()) return;
  const float rule_strength = quantile(strengths, 0.8F);
  const Plane band = dilated(rules, 1, 0), before = ink, spread = dilated(ink, 0, 2);
  for (int x = 0; x < ink.width; ++x) {
    for (int top = 0, bottom = 0; top < ink.height; top = bottom + 1) {
      for (bottom = top; bottom < ink.height && band(bottom, x) != 0;) ++bottom;
      const float crossing =
          top > 0 && bottom < ink.height ? std::min(spread(top - 1, x), spread(bottom, x)) : 0;
      for (int y = top; y < bottom; ++y) {
        if (before(y, x) < 1.5F * rule_strength) ink(y, x) = std::min(before(y, x), crossing);
      }
    }
  }
}

Plane rules_across(const Plane& ink, float least) {
  // Where a stroke or another rule crosses, a rule is not thin, but there is ink all the same.
  Plane rules = find_rules(ink, least);
  const Plane wide = dilated(eroded(rules, thickest_rule / 2 + 1, 0), thickest_rule / 2 + 1, 0);
  for (size_t i = 0; i < rules.values.size(); ++i) rules.values[i] -= wide.values[i];
  return rules;
}

}  // namespace

void erase_rules(Ink& ink) {
  Plane& strength = ink.strength;
  // In so narrow a picture, the line from end to end is a closely cropped 1.
  if (5 * strength.width < 2 * strength.height) return;
  const float least = std::max({ink.noise, 3.0F, 0.15F * quantile(strength.values, 0.999F)});
  const Plane across = rules_across(strength, least), down = rules_across(flipped(strength), least);
  erase_across(strength, across);
  strength = flipped(strength);
  erase_across(strength, down);
  strength = flipped(strength);
}

}  // namespace tiny::detail::data
