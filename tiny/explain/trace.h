// How one number came about. docs/explain.md reads a trace line by line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "../../kernels/quantize/quantization.h"

namespace tiny {

enum class Pass {
  forward,          // a value of the layer's output
  input_gradient,   // the gradient that the layer gives to a value of its input
  weight_gradient,  // the gradient of a weight, and the update that follows
};

struct Trace {
  // For a weight, n is the output channel. Otherwise it is 0.
  struct Place {
    int n = 0, c = 0, y = 0, x = 0;
    bool operator==(const Place&) const = default;
  };

  // A tensor that the layer read.
  struct Operand {
    std::string role;  // "input", "weight" or "gradient"
    Tensor values;
    std::optional<Quantization> grid = {};  // none where it was read as float
    std::string layer = {};                 // which made it, if any did,
    Pass pass = Pass::forward;              // and in which pass
  };

  struct Reading {
    int operand = 0;
    Place at = {};
    int code = 0;
    float real = 0;
    bool is_padding = false;
  };

  // product = (first code - its zero point) * (second code - its zero point)
  struct Term {
    Reading first, second;
    int64_t product = 0;
    int64_t sum = 0;  // of the products so far
  };

  // One step of plain gradient descent. Both codes are on the weight's present grid.
  struct Update {
    double learning_rate = 0;
    Quantization grid;
    float before = 0, after = 0;  // the float master weight
    int code_before = 0, code_after = 0;
  };

  std::string layer, kind;
  std::string fused;  // the last layer that is fused or folded into this one, if any
  Pass pass = Pass::forward;
  Place at;
  Dims dims;  // of the tensor that `at` lies in
  std::vector<Operand> operands;

  // Convolution, deconvolution and fully connected layers on codes. There may be no terms: a stride
  // can step over a value.
  std::vector<Term> terms;
  int32_t bias = 0;
  int64_t accumulator = 0;         // the terms and the bias
  float scale = 0;                 // the real value of one unit of the accumulator
  std::optional<Rescale> rescale;  // from those units to the output's, unless it stays real

  // Other layers have a rule in words, and the values that it was applied to.
  std::string rule;
  std::vector<Reading> readings;
  bool is_sum() const { return rule.empty(); }

  // The result. For a sum it comes from the reference kernel, and `tuned` is what the network gave.
  struct Result {
    int code = 0;
    float real = 0;
    bool operator==(const Result&) const = default;
  };
  std::optional<Quantization> grid;  // none where the result is real, and has no code
  Result result, tuned;
  std::optional<float> in_float;  // from the whole network in float; a frozen model has none
  std::optional<Update> update;

  // For the input and the output of a model that scales them: value = scaled * deviation + mean.
  // Of a bent map, the mean and the deviation are those of the piece that the value lies in.
  struct UserValue {
    float value = 0, mean = 0, deviation = 1;
    bool is_bent = false;
    double offset = 0;  // the reading in the table is value + offset
  };
  std::optional<UserValue> in_user_units;

  // How a frozen model makes its update. It has no master weight, but a low byte beside each code:
  //
  //   256 * code + low byte  -=  change = (accumulator * multiplier + random) >> shift
  struct IntegerUpdate {
    int exponent = 0;  // the gradient for the layer's accumulators is its codes * 2^exponent
    int multiplier = 0, shift = 0;
    int64_t random = 0, change = 0;
    int low_before = 0, low_after = 0;
  };
  std::optional<IntegerUpdate> integer_update;
};

// The whole trace as text, as `tiny step` prints it.
std::string to_string(const Trace& trace);

}  // namespace tiny
