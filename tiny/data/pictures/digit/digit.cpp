#include "digit.h"

#include "../../../../kernels/base/fail.h"

namespace tiny::detail::data {
namespace {

std::optional<Strokes> strokes_in(Ink ink) {
  erase_rules(ink);
  return find_strokes(ink);
}

bool touches_border(const Strokes& strokes) {
  return !strokes.mask.box().holds(strokes.box.grown(1));
}

// Whether the strokes are nearly as tall as the picture, which was then cropped close to them.
bool spans_picture(const Strokes& strokes) {
  return 10 * strokes.box.height() > 9 * strokes.mask.height;
}

// Whether removing shadows took away a real shadow: a large part of the strokes is gone, and it was
// paler than the part that stayed.
bool lost_a_shadow(const Strokes& strokes, const Ink& before, const Ink& after) {
  std::vector<float> gone, stayed;
  for (size_t i = 0; i < strokes.mask.values.size(); ++i) {
    if (strokes.mask.values[i] == 0) continue;
    (after.strength.values[i] == 0 ? gone : stayed).push_back(before.strength.values[i]);
  }
  return 4 * gone.size() > stayed.size() &&
         (stayed.empty() || quantile(gone, 0.9F) < 0.8F * quantile(stayed, 0.9F));
}

std::optional<Strokes> look_at(const Picture& picture, Box part) {
  const auto close_look = [&] { return strokes_in(find_ink(picture, part, Border::close)); };
  if (3 * part.width() < part.height()) return close_look();  // so narrow a part holds a 1
  const Ink ink = find_ink(picture, part, Border::open);
  auto strokes = strokes_in(ink);
  if (strokes && !spans_picture(*strokes)) {
    // Taking shadows away weakens the strokes that cross them, so it is done only where needed.
    if (const auto lit = without_shadows(ink)) {
      auto rest = strokes_in(*lit);
      if (!rest || lost_a_shadow(*strokes, ink, *lit)) return rest;
      if (touches_border(*strokes) && !touches_border(*rest)) return rest;
    }
  }
  if (!strokes || !touches_border(*strokes)) return strokes;
  auto more = close_look();
  return more ? more : strokes;
}

// A small digit on a large page loses its detail when the page is scaled down. So the area around
// it is looked at a second time.
std::optional<Strokes> find_digit(const Picture& picture, Box page) {
  auto strokes = look_at(picture, page);
  if (!strokes || 3 * strokes->box.longer() > strokes->mask.box().longer()) return strokes;

  const double scale = 1.0 * page.longer() / strokes->mask.box().longer();
  const auto at = [&](int start, int i) { return start + static_cast<int>(i * scale); };
  const Box near = strokes->box.grown(strokes->box.longer() / 2 + 1);
  const Box part = Box{at(page.top, near.top), at(page.left, near.left), at(page.top, near.bottom),
                       at(page.left, near.right)}
                       .grown(1)
                       .within(page);
  const auto closer = part.shorter() > 0 ? look_at(picture, part) : std::nullopt;
  return closer ? closer : strokes;
}

}  // namespace

Plane prepare_digit(const Picture& picture, int height, int width) {
  const auto strokes = find_digit(picture, find_page(picture).value_or(whole(picture)));
  if (!strokes)
    fail("the page is blank: no stroke stands out from it; draw one digit, large and clear");
  return fit_digit(*strokes, height, width);
}

}  // namespace tiny::detail::data
