// A trace shows how one number was computed. docs/explain.md explains a trace line by line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "../../kernels/quantize/quantization.h"

namespace tiny {

// Which kind of number is traced.
enum class Pass {
  forward,          // a value of the layer's output
  input_gradient,   // the gradient that the layer gives to a value of its input
  weight_gradient,  // the gradient of a weight, and the update that follows
};

struct Trace {
  // A position in a tensor. For a weight, n is the output channel. Otherwise n is 0.
  struct Place {
    int n = 0, c = 0, y = 0, x = 0;
    bool operator==(const Place&) const = default;
  };

  // A tensor that the layer read.
  struct Operand {
    std::string role;  // "input", "weight" or "gradient"; in attention "query", "key" or "value"
    Tensor values;
    std::optional<Quantization> grid = {};  // empty if the layer read it as floats
    std::string layer = {};                 // the layer that produced it, if any
    Pass pass = Pass::forward;              // the pass in which it was produced
  };

  // One value that the layer read. `operand` is an index into Trace::operands.
  struct Reading {
    int operand = 0;
    Place at = {};
    int code = 0;
    float real = 0;
    bool is_padding = false;
    bool is_filled = false;  // an input that its file did not have, so that loading filled it in
  };

  // One product of a sum: (first code - its zero point) * (second code - its zero point).
  struct Term {
    Reading first, second;
    int64_t product = 0;
    int64_t sum = 0;  // of the products so far
  };

  // One step of plain gradient descent for a weight. Both codes are on the grid that the weight had
  // before the step.
  struct Update {
    double learning_rate = 0;
    Quantization grid;
    float before = 0, after = 0;  // the float master weight
    int code_before = 0, code_after = 0;
  };

  std::string sample;  // its place in a file of samples, such as "row 5"; empty if not known
  std::string layer, kind;
  std::string fused;  // the last layer that is fused or folded into this one, if any
  Pass pass = Pass::forward;
  Place at;
  Dims dims;  // the size of the tensor that `at` is a position in
  std::vector<Operand> operands;

  // The sum of a convolution, deconvolution or fully connected layer that works on codes. A
  // gradient's sum may have no terms, because a stride can skip an input value.
  std::vector<Term> terms;
  int32_t bias = 0;
  int64_t accumulator = 0;  // the sum of the terms and the bias
  float scale = 0;          // the real value of one unit of the accumulator
  // Converts the accumulator to the output's grid. It is empty if the output is a real value.
  std::optional<Rescale> rescale;

  // Other layers have no terms. They have a rule in words, and the values that it was applied to.
  std::string rule;
  std::vector<Reading> readings;
  // For the input gradient of such a layer: a row for each reading. A gradient's row has the
  // factors that it is multiplied by, and ends with the number that is added up. Other rows are
  // empty.
  struct Shares {
    std::vector<std::string> headings;
    std::vector<std::vector<double>> rows;
  };
  Shares shares;
  bool is_sum() const { return rule.empty(); }

  // Attention and the norms work in several stages, and show each stage as a table of integers.
  // Each row reads one value. `readings` has those values, for one table after another.
  struct Table {
    std::string title;
    std::string text;  // how the columns are computed; it may have several lines
    std::vector<std::string> headings;
    std::vector<std::vector<int64_t>> rows;
    bool lists_steps = false;  // whether row j belongs to step j
  };
  std::vector<Table> tables;

  // The attention head that made the traced number. The steps of a picture go along its rows.
  struct Head {
    int number = 0;
    int query = 0;   // the step of the traced number
    int key = 0;     // the step whose score the tables work out
    Tensor weights;  // 1 x 1 x steps x steps: a row for each query, with codes from 0 to 255
  };
  std::optional<Head> head;

  std::vector<std::string> tokens;  // for a text model: the text of the token at each step

  // The traced number. `result` is worked out by the steps of this trace. `tuned` comes from the
  // fast kernel that the network used.
  struct Result {
    int code = 0;
    float real = 0;
    bool operator==(const Result&) const = default;
  };
  std::optional<Quantization> grid;  // empty if the result is a real value with no code
  Result result, tuned;
  // The same number when the whole network runs in float. It is empty for a frozen model.
  std::optional<float> in_float;
  std::optional<Update> update;

  // The number in the user's units, if it is an input or an output that the model scales: value =
  // scaled * deviation + mean. If the map is bent, `mean` and `deviation` belong to the straight
  // piece that contains the value.
  struct UserValue {
    float value = 0, mean = 0, deviation = 1;
    bool is_bent = false;
    double offset = 0;  // the reading in the table is value + offset
  };
  std::optional<UserValue> in_user_units;

  // The update of a weight in a frozen model. Such a model has no float master weight. Instead it
  // keeps a low byte beside each code, which collects small changes:
  //
  //   256 * code + low byte  -=  change = (accumulator * multiplier + random) >> shift
  struct IntegerUpdate {
    int exponent = 0;  // the gradient for the layer's accumulators is its codes * 2^exponent
    int multiplier = 0, shift = 0;
    int64_t random = 0, change = 0;
    int low_before = 0, low_after = 0;
  };
  std::optional<IntegerUpdate> integer_update;

  // The steps after the terms or the readings, in words. A text may have several lines.
  struct Step {
    std::string name, text;
  };
  std::vector<Step> steps;
};

// The whole trace as text, as `tiny step` prints it.
std::string to_string(const Trace& trace);

}  // namespace tiny
