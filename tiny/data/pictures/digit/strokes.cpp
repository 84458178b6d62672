// Which of the marks on a page are the digit.

#include "digit.h"

namespace tiny::detail::data {
namespace {

constexpr float faintest_ink = 8;  // of 255
// In pixels of the picture scaled to 256.
constexpr int smallest_digit = 6;
constexpr int softest_edge = 24;

// The strength at which the edges are steepest, which is half of the pen's strength. It is measured
// at the edges and not over the area, so that a soft smudge or a dark speck does not decide it.
float edge_level(const Ink& ink) {
  const Plane& strength = ink.strength;
  double sum = 0, weights = 0;
  for (int y = 0; y < strength.height; ++y) {
    for (int x = 0; x < strength.width; ++x) {
      if (strength(y, x) <= ink.noise) continue;
      const float weight = ink.slope(y, x) * ink.slope(y, x) * centrality(strength, y, x);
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
  float worth = 0;  // how much sharp outline it has, near the middle of the page
  bool at_border = false;
};

// Returns nothing if the blob is unlike a pen stroke: it is faint, a dot, or a soft patch of
// shadow.
std::optional<Mark> as_mark(Blob blob, const Ink& ink, const Plane& outline, float faintest) {
  float strongest = 0, length = 0, worth = 0;
  std::vector<float> edges;
  for (const auto [y, x] : blob.points) {
    strongest = std::max(strongest, ink.strength(y, x));
    if (outline(y, x) == 0) continue;
    length += outline(y, x);
    worth += outline(y, x) * ink.slope(y, x) * centrality(outline, y, x);
    edges.push_back(ink.slope(y, x));
  }
  if (strongest < faintest || edges.empty()) return std::nullopt;
  // A disc has 3.1, a square 4, and a bar three times as long as it is wide 5.3.
  const float slenderness = length * length / (4 * blob.points.size());
  // A shadow may have a sharp edge on one side, but a stroke has one on both.
  const float edge_width = strongest / std::max(quantile(edges, 0.4F), 0.01F);
  const bool at_border = !outline.box().holds(blob.box.grown(1));
  if (slenderness < 3.8F || edge_width > softest_edge * (at_border || slenderness < 10 ? 1 : 2))
    return std::nullopt;
  return Mark{std::move(blob), at_border ? 0.3F * worth : worth, at_border};
}

// The marks that look like pen strokes, with the most digit-like first.
std::vector<Mark> find_marks(const Ink& ink) {
  const float level = edge_level(ink);
  const float faintest = std::max({faintest_ink, 0.9F * level, 1.5F * ink.noise});
  const Plane mask = inked(ink, level);
  // The slopes across an edge of the mask add up to one, and half of them lie inside it.
  Plane outline =
      cropped(slopes(cropped(mask, mask.box().grown(1))), {1, 1, mask.height + 1, mask.width + 1});
  for (float& value : outline.values) value *= 2;

  std::vector<Mark> marks;
  for (Blob& blob : find_blobs(mask)) {
    if (auto mark = as_mark(std::move(blob), ink, outline, faintest))
      marks.push_back(std::move(*mark));
  }
  std::stable_sort(marks.begin(), marks.end(), [](auto& a, auto& b) { return a.worth > b.worth; });
  return marks;
}

// A ring or a box that someone drew around the digit.
bool surrounds(const Blob& outer, const Blob& inner) {
  const Box core = inner.box.grown(-inner.box.shorter() / 5);
  const auto is_inside = [&](Point p) { return core.holds(p.box()); };
  return outer.box.holds(inner.box.grown(2)) && 4 * inner.box.height() > outer.box.shorter() &&
         std::none_of(outer.points.begin(), outer.points.end(), is_inside);
}

bool is_flat(Box box) { return box.width() > 6 * box.height(); }

bool underlines(const Blob& line, const Blob& digit) {
  return is_flat(line.box) && line.box.top >= digit.box.bottom &&
         line.box.width() > digit.box.width() && !is_flat(digit.box);
}

bool is_near(const Blob& blob, const Plane& reach) {
  return std::any_of(blob.points.begin(), blob.points.end(),
                     [&](Point p) { return reach(p.y, p.x) != 0; });
}

}  // namespace

std::optional<Strokes> find_strokes(const Ink& ink) {
  const Plane& strength = ink.strength;
  std::vector<Mark> marks = find_marks(ink);
  if (marks.empty()) return std::nullopt;
  for (int i = 0; i < 2 && marks.size() > 1; ++i) {
    const Blob &one = marks[i].blob, &other = marks[1 - i].blob;
    if (surrounds(one, other) || underlines(one, other)) marks.erase(marks.begin() + i);
  }

  // The best mark is the digit. Marks near it belong to it too, such as the bar of a 5, unless they
  // are specks.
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
          i == 0 || (mark.worth > 0.1F * best.worth && (best.at_border || !mark.at_border) &&
                     is_near(mark.blob, reach));
      if (taken[i] || !belongs) continue;
      for (const auto [y, x] : mark.blob.points) strokes.mask(y, x) = 1;
      strokes.box = strokes.box.joined(mark.blob.box);
      taken[i] = grew = true;
    }
  }
  if (strokes.box.longer() < smallest_digit || is_flat(strokes.box)) return std::nullopt;
  return strokes;
}

}  // namespace tiny::detail::data
