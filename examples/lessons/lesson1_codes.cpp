// Lesson 1 of docs/course.md: a number as a code.
//
// It prints:
//   scale 0.01, zero point 100
//       0 -> code 100 -> 0
//     0.5 -> code 150 -> 0.5
//   0.123 -> code 112 -> 0.12
//      -1 -> code   0 -> -1
//       2 -> code 255 -> 1.55
//   exercise: code 136, which stands for 0.72
#include <tiny/tiny.h>

#include <cstdio>

int main() {
  const tiny::Quantization grid = tiny::Quantization::of({.min = -1, .max = 1.55F});
  std::printf("scale %g, zero point %d\n", grid.scale, grid.zero_point);
  for (const float real : {0.0F, 0.5F, 0.123F, -1.0F, 2.0F}) {
    const int code = grid.code(real);
    std::printf("%5g -> code %3d -> %g\n", real, code, grid.real(code));
  }

  const tiny::Quantization wider = tiny::Quantization::of({.min = -2, .max = 3.1F});
  const int code = wider.code(0.714F);
  std::printf("exercise: code %d, which stands for %g\n", code, wider.real(code));
}
