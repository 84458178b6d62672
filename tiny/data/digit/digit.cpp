#include "digit.h"

#include "../../../kernels/fail.h"

namespace tiny::detail::data {
namespace {

std::optional<Strokes> look_at(const Picture& picture, Box part, Border border) {
  Ink ink = find_ink(picture, part, border);
  erase_rules(ink);
  return find_strokes(ink);
}

std::optional<Strokes> look_at(const Picture& picture, Box part) {
  if (3 * part.width() < part.height()) return look_at(picture, part, Border::close);  // a 1
  auto strokes = look_at(picture, part, Border::open);
  if (!strokes || strokes->mask.box().holds(strokes->box.grown(1))) return strokes;
  auto more = look_at(picture, part, Border::close);
  return more ? more : strokes;
}

// A small digit on a large page has lost its detail on the way, so it gets a second, closer look.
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
