// Lesson 6 of docs/course.md: both gradients are sums of products of codes, too.
//
// It prints (... marks lines that are left out here):
//   layer: the gradient of the input at 0,0,0
//   ...
//      1  0,0,0             2  0,0,0,0          1.27   (255 - 55) ×   (127 - 0) =   25400     25400
//      2  1,0,0         -0.55  1,0,0,0          -0.3     (0 - 55) ×   (-30 - 0) =    1650     27050
//   ...
//   to real     27050 × 0.0001 = 2.705
//   result      2.705; the float network has 2.705
//   ...
//   layer: the gradient of the weight at 0,0,0,0
//   ...
//      1  0,0,0           0.5  0,0,0               2  (150 - 100) ×  (255 - 55) =   10000     10000
//   ...
//   to real     10000 × 0.0001 = 1
//   result      1; the float network has 1
//   ...
//   update      1.27 - rate 0.004 × 1 = 1.266
//   ...
//   code        stays 127; only the float master weight remembers this step
//   exercise: gradient 2, code 40 to 39
#include "paper.h"

int main() {
  const tiny::FullyConnected fc({.units = 2, .bias = false});
  const tiny::Network net = paper_network({2}, fc, {1.27F, 0.4F, -0.3F, 1.27F});

  // The outputs are 1.035 and 1.12. With two outputs, the gradient of the mean squared error is
  // output - target. These targets make the gradients 2 and -0.55.
  const tiny::Recording recording(
      net, tiny::Tensor({1, 2}, {0.5F, 1}),
      {.target = tiny::Tensor({1, 2}, {-0.965F, 1.67F}), .learning_rate = 0.004});
  print(recording.trace("layer", {0}, tiny::Pass::input_gradient));
  print(recording.trace("layer", {0, 0}, tiny::Pass::weight_gradient));

  const tiny::Trace answer = recording.trace("layer", {0, 1}, tiny::Pass::weight_gradient);
  const tiny::Trace::Update update = answer.update.value();
  std::printf("exercise: gradient %g, code %d to %d\n", answer.result.real, update.code_before,
              update.code_after);
}
