// Lesson 5 of docs/course.md: a deconvolution adds a copy of its kernel for each input.
//
// It prints (... marks lines that are left out here):
//   each input alone, and then both:
//       200   1270    500      0      0
//         0      0    600   3810   1500
//       200   1270   1100   3810   1500
//   layer: the output at 0,0,2
//   ...
//      1  0,0,1           0.3  0,0,0,0           0.2  (130 - 100) ×    (20 - 0) =     600       600
//      2  0,0,0           0.1  0,0,0,2           0.5  (110 - 100) ×    (50 - 0) =     500      1100
//   ...
//   to real     1100 × 0.0001 = 0.11
//   result      0.11; the float network has 0.11
//   ...
//   exercise:
//       400   2540      0  -6350  -2500
#include "paper.h"

int main() {
  const tiny::Deconv2d deconv({.filters = 1, .kernel = {1, 3}, .stride = {1, 2}, .bias = false});
  const tiny::Network net = paper_network({1, 1, 2}, deconv, {0.2F, 1.27F, 0.5F});
  const auto record = [&](float left, float right) {
    return tiny::Recording(net, tiny::Tensor({1, 1, 1, 2}, {left, right}));
  };

  std::puts("each input alone, and then both:");
  print_accumulators(record(0.1F, 0));
  print_accumulators(record(0, 0.3F));
  print_accumulators(record(0.1F, 0.3F));
  print(record(0.1F, 0.3F).trace("layer", {0, 0, 2}));

  std::puts("exercise:");
  print_accumulators(record(0.2F, -0.5F));
}
