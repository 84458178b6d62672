// Lesson 3 of docs/course.md: from an accumulator to a code, without floats.
//
// It prints:
//   in float: 10850 * 0.005 = 54.25
//   on paper: (10850 * 41 + 2^12) >> 13 = 54
//   in the library: (10850 * 1374389535 + 2^37) >> 38 = 54
//   exercise: (-1270 * 41 + 2^12) >> 13 = -6
#include <tiny/tiny.h>

#include <cstdio>

namespace {

void show(const char* name, tiny::Rescale rescale, int accumulator) {
  std::printf("%s: (%d * %d + 2^%d) >> %d = %d\n", name, accumulator, rescale.multiplier,
              rescale.shift - 1, rescale.shift, static_cast<int>(rescale.apply(accumulator)));
}

}  // namespace

int main() {
  const double factor = 0.01 * 0.01 / 0.02;  // input scale * weight scale / output scale
  std::printf("in float: 10850 * %g = %g\n", factor, 10850 * factor);

  const tiny::Rescale on_paper{.multiplier = 41, .shift = 13};
  show("on paper", on_paper, 10850);
  show("in the library", tiny::Rescale::of(factor), 10850);
  show("exercise", on_paper, -1270);
}
