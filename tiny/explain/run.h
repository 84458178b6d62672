// What a Recording holds: each layer's operands and results, copied out of the ordinary tuned run.
// Trainable and frozen models look alike from here on. Tensors are in N, C, H, W order.
#pragma once

#include "../../kernels/quantize/learning.h"
#include "../../layers/core/layer.h"
#include "recording.h"
#include "sums.h"

namespace tiny::detail {

// A result in int8 and, for a trainable model, in the other two arithmetics.
struct SideBySide {
  Tensor int8, simulated, in_float;
};

// A frozen layer's weights after a step of learning, and each filter's part in that step.
struct IntegerUpdate {
  QuantizedTensor codes;
  std::vector<int8_t> low_before, low_after;
  int exponent = 0;
  std::vector<Pace> paces = {};
  std::vector<int64_t> fractions = {};
};

struct WeightRecord {
  Tensor master, updated;  // before and after one step
  SideBySide gradient;
  std::vector<float> gradient_scales;  // for each output channel's accumulator
  std::optional<IntegerUpdate> in_integers = {};
};

// A layer, together with those that are fused into it. Stage 0 is the input.
struct Stage {
  std::string name, kind_name;
  const LayerKind* kind = nullptr;
  const Layer* layer = nullptr;
  Shape shape;
  std::string fused = {};
  std::vector<int> inputs = {};  // earlier stages
  Options options = {};
  std::optional<Range> relu = {};  // the bounds of the ReLU that it is, or that is fused into it

  std::vector<QuantizedTensor> operands = {};  // one for each input; none if the layer ran in float
  SideBySide output = {};
  std::optional<QuantizedTensor> codes = {};  // of the output
  std::optional<ReferenceSums> sums = {};     // for a layer that multiplies codes
  const IntegerOp* op = nullptr;              // for most others
  // The output before its ReLU and its rounding, in float, from the inputs that it had in int8.
  // Empty for a layer that has `sums` or does neither, and for most of a frozen model's.
  Tensor unrounded = {};

  // Empty without a backward pass.
  Tensor gradient = {};            // for its output
  SideBySide input_gradient = {};  // its own share, for its first input
  WeightRecord weights = {};

  std::string title() const { return fused.empty() ? name : name + " + " + fused; }
};

struct Run {
  Run(const Network& original, const Tensor& sample, const RecordingOptions& options);
  Run(const FrozenModel& model, const Tensor& sample);
  void record_learning(const RecordingOptions& options);  // for a frozen model; learning_step.cpp

  // The stage that has this layer's output. Throws, listing the valid names.
  int find(std::string_view layer) const;
  // Throws, with the reason, unless the stage has this pass. Returns the size of its result.
  Dims dims_of(int stage, Pass pass) const;
  // A good place to look at first: the winning class, or else the result that is largest in size.
  Index liveliest(int stage, Pass pass) const;
  int first_product(Pass pass = Pass::forward) const;  // that has this pass, if any has

  std::vector<Stage> stages;
  Tensor input, output;  // in the user's units
  ModelInfo info;
  Scaling input_scaling, output_scaling;  // between those and the first and last stages
  std::optional<int> label;
  bool takes_runner_up = false;  // as the label, since a frozen model's own answer has no gradient
  double loss = 0, learning_rate = 0;
  std::string why_no_backward;  // empty if there was a backward pass

  // What the stages point into.
  std::optional<Network> network;
  std::optional<FrozenModel> frozen;
  std::vector<OpPointer> ops;
};

// Sets the run's label, or why it has no backward pass.
void choose_goal(int classes, Gives outputs, const RecordingOptions& options, Run& run);

const SideBySide& results_of(const Stage& stage, Pass pass);

Trace trace_of(const Run& run, int stage, Index at, Pass pass);

}  // namespace tiny::detail
