// Lesson 16 of docs/course.md: a frozen layer learns, with no float and no master weight.
//
// It prints (... marks lines that are left out here):
//   layer: the gradient of the weight at 0,0,0,0
//   ...
//      1  0,0,0             1  0,0,0               1  (116 - 100) × (192 - 128) =    1024      1024
//   ...
//   pace        256 × rate 0.004 × 2^-16 / weight scale² = 16777 / 2^18
//   change      1024 × 0.0639992 = 65.535 steps of the low byte
//   round       at random: (1024 × 16777 + 107409) >> 18 = 65
//   weight      256 × code + low byte = 256 × 32 + 0 = 8192
//   update      8192 - 65 = 8127
//   split       8127 = 256 × 32 - 65
//   code        stays 32; only the low byte remembers this step
//   exercise: code 15, low byte -6
#include "paper.h"

int main() {
  // All scales are powers of two: 1/16 for the input and the output, and 1/64 for the weights.
  const tiny::Options grid = {{"scale", 1.0 / 16}, {"zero_point", 100}};
  tiny::ModelDescription frozen{.frozen = true, .input = {2}, .options = grid};
  frozen.options["task"] = std::string("regress");
  tiny::LayerDescription& layer =
      frozen.layers.emplace_back(tiny::LayerDescription{"fc", grid, "layer"});
  layer.options["units"] = 1;
  layer.arrays = {{"weight", {{1, 2}, std::vector<int8_t>{32, 16}}},
                  {"weight_scale", {{1}, std::vector<float>{1.0F / 64}}},
                  {"bias", {{1}, std::vector<int32_t>{0}}}};
  const tiny::FrozenModel model(frozen);

  // The output is 0.5 * 1 + 0.25 * 4 = 1.5, and should be 1.
  const tiny::Recording recording(model, tiny::Tensor({1, 2}, {1, 4}),
                                  {.target = tiny::Tensor({1, 1}, {1}), .learning_rate = 0.004});
  print(recording.trace("layer", {0, 0}, tiny::Pass::weight_gradient));

  const tiny::Trace answer = recording.trace("layer", {0, 1}, tiny::Pass::weight_gradient);
  std::printf("exercise: code %d, low byte %d\n", answer.update.value().code_after,
              answer.integer_update.value().low_after);
}
