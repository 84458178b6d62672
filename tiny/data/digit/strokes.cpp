// Which of the marks on a page are the digit.
#include <cmath>

#include "blobs.h"
#include "digit.h"

namespace tiny::detail::data {
namespace {

constexpr float faintest_ink = 8;  // of 255
constexpr int smallest_digit = 6;  // of the 256 pixels that ink is found at

// The strength at which edges are steepest, which is half the pen's. Weighing by edges rather than
// by area keeps a soft smudge or a dark speck from deciding it.
float edge_level(const Ink& ink) {
  const Plane& strength = ink.strength;
  double sum = 0, weights = 0;
  for (int y = 0; y < strength.height; ++y) {
    for (int x = 0; x < strength.width; ++x) {
      if (strength(y, x) <= ink.noise) continue;
      const float slope = slope_at(strength, y, x),
                  weight = slope * slope * centrality(strength, y, x);
      sum += weight * strength(y, x);
      weights += weight;
    }
  }
  return weights > 0 ? static_cast<float>(sum / weights) : 0;
}

// A stroke ends where it has fallen to half its own strength, so that it keeps its width where the
// pen was lifted or a shadow lies.
Plane inked(const Ink& ink, float level) {
  Plane mask = dilated(ink.strength, 4, 4);
  for (size_t i = 0; i < mask.values.size(); ++i) {
    const float least =
        std::max({0.45F * std::min(mask.values[i], 2.2F * level), 0.55F * level, ink.noise});
    mask.values[i] = ink.strength.values[i] > least;
  }
  return mask;
}

struct Mark {
  Blob blob;
  float score = 0;  // how much sharp outline it has, near the middle of the page
  float strongest = 0;
  bool at_border = false;
};

Mark measure(Blob blob, const Plane& strength) {
  Mark mark{std::move(blob)};
  for (const auto [y, x] : mark.blob.points) {
    mark.score += slope_at(strength, y, x) * centrality(strength, y, x);
    mark.strongest = std::max(mark.strongest, strength(y, x));
  }
  const Box around = mark.blob.box.grown(1);
  mark.at_border = around.within(strength.box()) != around;
  return mark;
}

bool is_near(const Blob& blob, const Plane& reach) {
  return std::any_of(blob.points.begin(), blob.points.end(),
                     [&](Point p) { return reach(p.y, p.x) != 0; });
}

}  // namespace

std::optional<Strokes> find_strokes(const Ink& ink) {
  const Plane& strength = ink.strength;
  const float level = edge_level(ink);
  std::vector<Mark> marks;
  for (Blob& blob : find_blobs(inked(ink, level))) {
    Mark mark = measure(std::move(blob), strength);
    if (mark.strongest > std::max({faintest_ink, 0.9F * level, 1.5F * ink.noise}))
      marks.push_back(std::move(mark));
  }
  const auto worth = [](const Mark& mark) { return mark.score * (mark.at_border ? 0.3F : 1); };
  std::stable_sort(marks.begin(), marks.end(),
                   [&](auto& a, auto& b) { return worth(a) > worth(b); });
  if (marks.empty()) return std::nullopt;

  // The best mark is the digit. Those near it are too, such as the bar of a 5, unless they are
  // specks.
  const Mark& best = marks[0];
  Strokes strokes{{strength.height, strength.width}, best.blob.box};
  std::vector<bool> taken(marks.size());
  for (bool grew = true; grew;) {
    grew = false;
    const int gap = strokes.box.longer() / 4 + 1;
    const Plane reach = dilated(strokes.mask, gap, gap);
    for (size_t i = 0; i < marks.size(); ++i) {
      const Mark& mark = marks[i];
      const bool belongs =
          i == 0 || (worth(mark) > 0.1F * worth(best) && is_near(mark.blob, reach));
      if (taken[i] || !belongs) continue;
      for (const auto [y, x] : mark.blob.points) strokes.mask(y, x) = 1;
      strokes.box = strokes.box.joined(mark.blob.box);
      taken[i] = grew = true;
    }
  }
  if (strokes.box.longer() < smallest_digit) return std::nullopt;
  return strokes;
}

}  // namespace tiny::detail::data
