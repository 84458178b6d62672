// What a Recording holds: the operands and the results of each layer, copied from an ordinary run.
// Trainable and frozen models are recorded in the same form. Tensors are in N, C, H, W order.
#pragma once

#include "../../kernels/quantize/learning.h"
#include "../../layers/core/layer.h"
#include "answers.h"
#include "recording.h"
#include "sample_origin.h"
#include "sums.h"

namespace tiny::detail {

// A result in int8 and, for a trainable model, in the other two arithmetics.
struct SideBySide {
  Tensor int8, simulated, in_float;
};

// A frozen layer's weights after a step of learning. Each filter has one pace and one fraction.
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
  std::vector<float> gradient_scales;    // for each output channel's accumulator
  Tensor output_gradient_in_float = {};  // what the float network computed `gradient` from
  std::optional<IntegerUpdate> in_integers = {};
};

// A layer, together with the layers that are fused into it. Stage 0 is the input.
struct Stage {
  std::string name, kind_name;
  const LayerKind* kind = nullptr;
  const Layer* layer = nullptr;
  Shape shape;
  std::string fused = {};
  std::vector<int> inputs = {};  // earlier stages
  Options options = {};
  std::optional<Range> relu = {};  // the bounds, if it is a ReLU or has a fused ReLU

  std::vector<QuantizedTensor> operands = {};  // one for each input; none if the layer ran in float
  SideBySide output = {};
  std::optional<QuantizedTensor> codes = {};  // of the output
  std::optional<ReferenceSums> sums = {};     // for a layer that multiplies codes
  const IntegerOp* op = nullptr;              // for most others
  // The output before the ReLU and the rounding, computed in float from the int8 inputs. It is
  // empty if the layer has `sums`, or has no ReLU and no rounding, and for most frozen layers.
  Tensor unrounded = {};
  // Only if some of the sample's values were filled in, and the layer keeps each at its place.
  std::vector<ValueOrigin> origins = {};

  // Empty without a backward pass.
  Tensor gradient = {};  // for its output
  Tensor passes = {};    // 0 for each output whose gradient is stopped, else 1; empty if none is
  Tensor sloped_gradient = {};     // in integer learning: gradient × slope, rounded to 8 bits
  SideBySide input_gradient = {};  // what this layer gives to its first input
  WeightRecord weights = {};

  std::string title() const { return fused.empty() ? name : name + " + " + fused; }
  // Whether the only sign of its ReLU is its range, as in a model from another tool.
  bool has_unnamed_relu() const { return relu && fused.empty() && !kind->clips; }
  // The value above which a ReLU6 cuts. It is empty if the range ends earlier, and so clips.
  std::optional<float> relu_top() const;
};

struct Run {
  Run(const Network& original, const Tensor& sample, const RecordingOptions& options);
  Run(const FrozenModel& model, const Tensor& sample);
  void record_learning(const RecordingOptions& options);  // for a frozen model; learning_step.cpp

  // The stage that has this layer's output. Throws, listing the valid names.
  int find(std::string_view layer) const;
  // Throws, with the reason, unless the stage has this pass. Returns the size of its result.
  Dims dims_of(int stage, Pass pass) const;
  // The place to show first: the winning class, or else the result with the largest absolute value.
  // In a text, an output is taken from the last step, which has seen all tokens.
  Index liveliest(int stage, Pass pass) const;
  // The first layer that multiplies. One that has this pass is preferred.
  int first_product(Pass pass = Pass::forward) const;
  // The layer to show first. For the outputs of a transformer, that is its first attention layer.
  int first_to_show(Pass pass = Pass::forward) const;

  std::vector<Stage> stages;
  Tensor input, output;      // in the user's units
  std::string sample_place;  // as in SampleOrigin
  ModelInfo info;
  std::vector<std::string> tokens;        // for a text model: the text of the token at each step
  Scaling input_scaling, output_scaling;  // between the user's units and the layers
  std::optional<int> label;
  Tensor mask;  // for the task `segment`: the model's own mask, which the backward pass aims at
  bool takes_runner_up = false;  // whether the label is a frozen model's second choice
  double loss = 0, learning_rate = 0;
  std::string why_no_backward;  // empty if there was a backward pass

  ModelDescription described;  // a trainable model, to record it again with another label

  // What the stages point into.
  std::optional<Network> network;
  std::optional<FrozenModel> frozen;
  std::vector<OpPointer> ops;
};

// Sets the run's label, or why it has no backward pass.
void choose_goal(int classes, Gives outputs, const RecordingOptions& options, Run& run);

const SideBySide& results_of(const Stage& stage, Pass pass);

// The probabilities of the token that follows the last step of a text model.
Answers next_token_of(const Run& run);

// `key` is as in ChosenResult.
Trace trace_of(const Run& run, int stage, Index at, Pass pass, int key = -1);

}  // namespace tiny::detail
