// Lesson 4 of docs/course.md: convolution, with padding, a ReLU and codes for the next layer.
//
// It prints (... marks lines that are left out here):
//      4000  10800   2000
//     -8000    880  13100
//      3000  -8620   2540
//   layer + relu1: the output at 0,0,1
//   ...
//      1  0,-1,0      padding  0,0,0,0          1.27  (100 - 100) ×   (127 - 0) =       0         0
//      2  0,-1,1      padding  0,0,0,1          -0.5  (100 - 100) ×   (-50 - 0) =       0         0
//      3  0,0,0           0.4  0,0,1,0           0.2  (140 - 100) ×    (20 - 0) =     800       800
//      4  0,0,1             1  0,0,1,1             1  (200 - 100) ×   (100 - 0) =   10000     10800
//   ...
//   result      code 54, which stands for 1.08; the float network has 1.08
//   ...
//   exercise: -8000, and code 0
#include "paper.h"

int main() {
  const tiny::Conv2d conv({.filters = 1, .kernel = 2, .padding = 1, .bias = false});
  tiny::Network net = paper_network({1, 2, 2}, conv, {1.27F, -0.5F, 0.2F, 1});
  net.add(tiny::Relu());
  net.set_range("layer", {0, 5.1F});  // a scale of 0.02

  const tiny::Recording recording(net, tiny::Tensor({1, 1, 2, 2}, {0.4F, 1, -0.6F, 0.2F}));
  print_accumulators(recording);
  print(recording.trace("layer", {0, 0, 1}));

  const tiny::Trace answer = recording.trace("layer", {0, 1, 0});
  std::printf("exercise: %d, and code %d\n", static_cast<int>(answer.accumulator),
              answer.result.code);
}
