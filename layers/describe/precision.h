#pragma once

#include <string>

namespace tiny {

// What a forward pass is for.
enum class Mode {
  evaluate,  // uses the stored ranges and batch-norm statistics, and changes nothing
  train,     // updates ranges and statistics, applies dropout, and keeps what backward needs
};

enum class Arithmetic {
  float32,      // ordinary floats; files and the command call it "float"
  simulated,    // floats, but each value is rounded to the grid that int8 would use
  int8,         // integer sums of products of 8-bit codes, forward and backward
  weight_only,  // floats, but the weights are rounded; files and the command call it "weight-only"
};

// Whether the values between layers lie on grids. Such an arithmetic needs ranges.
constexpr bool rounds_activations(Arithmetic arithmetic) {
  return arithmetic == Arithmetic::simulated || arithmetic == Arithmetic::int8;
}

// How a layer's weights are quantized.
enum class WeightScheme {
  per_channel,  // int8, zero point 0, one scale for each output channel
  per_tensor,   // uint8, one scale and one zero point for the whole layer
};

// Where a training step gets the range with which it quantizes a layer's output.
enum class RangeRule {
  dynamic,  // this batch's minimum and maximum
  tracked,  // a moving average of earlier batches' ranges, which saves one pass over the output
};

// Stochastic rounding goes up or down at random, so that the result is right on average.
enum class Rounding { stochastic, nearest };

// How a network computes. Each bit width must be from 2 to 8.
struct Precision {
  Arithmetic arithmetic = Arithmetic::int8;
  int weight_bits = 8;
  int activation_bits = 8;
  int gradient_bits = 8;
  WeightScheme weights = WeightScheme::per_channel;
  RangeRule ranges = RangeRule::dynamic;
  Rounding rounding = Rounding::stochastic;  // how gradients are rounded
  // Weights of under 8 bits get a scale for every `group_size` weights of a filter. With 0, the
  // whole filter has one scale.
  int group_size = 0;

  bool operator==(const Precision&) const = default;
};

std::string to_string(Arithmetic arithmetic);  // "float", "simulated", "int8" or "weight-only"

}  // namespace tiny
