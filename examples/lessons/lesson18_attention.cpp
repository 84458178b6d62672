// Lesson 18 of docs/course.md: one output of an attention head.
//
// It prints (... marks lines that are left out here):
//   layer: the output at 0,0,2
//   ...
//        step     score     below     entry    weight   share %
//           0         0       400        80        35         9
//           1       400         0         0       255        66
//           2       200       200        40        94        24
//   ...
//        step    weight     value   product       sum
//           0        35       130      1050      1050
//           1       255       110      2550      3600
//           2        94        80     -1880      1720
//   ...
//   inverse     2^38 / total of the weights 384 = 715827882, rounded down
//   mean        (1720 × 715827882 + 2^25) >> 26 = 18347
//               this is 2^12 times the weighted mean, 4.479
//   ...
//   result      code 145, which stands for 0.45; the float network has 0.4458...
//   check       the tuned kernel gave the same result
//   exercise: weights 94 and 255, sum 5370, code 254
#include "paper.h"

int main() {
  // A step has twelve channels: four each for its query, its key and its value.
  const float steps[3][12] = {{0, 0, 0, 0, 0.5F, 0, 1, 0.5F, 3},
                              {1, 0, 0, -1, 1, 1, 0, -1, 1},
                              {1, 2, 0, -1, 0, 1, 2, 0, -2}};
  tiny::Tensor sample({1, 12, 1, 3});
  for (int step = 0; step < 3; ++step) {
    for (int c = 0; c < 12; ++c) sample(0, c, 0, step) = steps[step][c];
  }

  tiny::Network net(tiny::Shape{12, 1, 3});
  int first = 0;
  for (const char* name : {"queries", "keys", "values"}) {
    net.add(tiny::LayerDescription{
        "slice", {{"first", std::vector{first}}, {"count", std::vector{4}}}, name, {"input"}});
    first += 4;
  }
  net.add(tiny::Attention({"queries", "keys", "values"}, {.causal = true}), "layer");
  net.set_range("input", {-10, 15.5F});  // the scale is 0.1, and the zero point 100
  net.set_range("layer", {-1, 1.55F});   // the grid of lesson 1

  const tiny::Recording recording(net, sample);
  print(recording.trace("layer", {0, 0, 2}));

  const tiny::Trace answer = recording.trace("layer", {0, 0, 1});
  const auto& rows = answer.tables.back().rows;  // step, weight, value, product and sum
  std::printf("exercise: weights %d and %d, sum %d, code %d\n", static_cast<int>(rows[0][1]),
              static_cast<int>(rows[1][1]), static_cast<int>(rows[1][4]), answer.result.code);
}
