// Lesson 2 of docs/course.md: a dot product on codes.
//
// It prints (... marks lines that are left out here):
//   layer: the output at 0,0,0
//   ...
//      1  0,0,0           0.5  0,0,0,0          1.27  (150 - 100) ×   (127 - 0) =    6350      6350
//      2  1,0,0          -0.2  0,1,0,0          -0.5   (80 - 100) ×   (-50 - 0) =    1000      7350
//      3  2,0,0             1  0,2,0,0           0.1  (200 - 100) ×    (10 - 0) =    1000      8350
//   ...
//   bias        8350 + 2500 = 10850  (real bias 0.25 / scale 0.0001)
//   ...
//   to real     10850 × 0.0001 = 1.085
//   result      1.085; the float network has 1.085
//   ...
//   exercise: 1270, or 0.127
#include "paper.h"

int main() {
  tiny::Network net = paper_network({3}, tiny::FullyConnected({.units = 1}), {1.27F, -0.5F, 0.1F});
  net.parameter("layer.bias").value[0] = 0.25F;

  const tiny::Recording recording(net, tiny::Tensor({1, 3}, {0.5F, -0.2F, 1}));
  print(recording.trace("layer", {0}));

  const tiny::Recording other(net, tiny::Tensor({1, 3}, {0.1F, 0.3F, -1}));
  const tiny::Trace answer = other.trace("layer", {0});
  std::printf("exercise: %d, or %g\n", static_cast<int>(answer.accumulator), answer.result.real);
}
