#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "../graph/frozen.h"
#include "../graph/network.h"
#include "trace.h"

namespace tiny {

class Recording;

namespace detail {
struct Run;
struct SampleOrigin;
const Run& run_of(const Recording& recording);
// Lets the traces say where the sample came from. Call it before the recording is copied.
void set_origin(Recording& recording, const SampleOrigin& origin);
}  // namespace detail

// The correct answer for the sample, from which the backward pass computes the loss.
struct RecordingOptions {
  // For a classifier. The default is the class that the model predicts.
  std::optional<int> label = {};
  // Or the output that the model should give. The loss is then the mean squared error.
  Tensor target = {};
  double learning_rate = 0.02;  // for the weight update that a trace shows
};

// Runs one sample through a model in int8 and keeps all values, so that you can trace how any of
// them was computed. The model is not changed, and you may destroy it afterwards.
class Recording {
 public:
  // Records a forward and a backward pass. Both work as in Mode::evaluate: they use the stored
  // ranges and statistics, and no dropout. A layer that has no range yet uses this sample's range.
  Recording(const Network& network, const Tensor& sample, const RecordingOptions& options = {});
  Recording(const FrozenModel& model, const Tensor& sample);  // the forward pass only
  // Also records one step of integer learning, for the layers that are not held fixed. A model can
  // be so sure of its prediction that the gradient for that label is 0. If you gave no label, its
  // second choice is then used as the label.
  Recording(const FrozenModel& model, const Tensor& sample, const RecordingOptions& options);

  // A text model reads a prompt, which may be shorter than its context. In place of a prompt, the
  // constructors above take its token numbers as a sample of 1x1xN. In the backward pass, the right
  // answer at each step is the next token. The label is the token that follows the last step.
  Recording(const Network& network, std::string_view prompt, const RecordingOptions& options = {});
  Recording(const FrozenModel& model, std::string_view prompt);

  // Shows how one number was computed. `at` is the number's position: C, Y, X for a value, or O, C,
  // Y, X for a weight. You may leave out the last indices if they can only be 0. If the layer or
  // the position does not exist, the error lists the valid choices.
  //
  // An output of attention has a score for each step. The trace works out the score of the step
  // `key` term by term. The default is the step with the largest score.
  Trace trace(std::string_view layer, const std::vector<int>& at, Pass pass = Pass::forward,
              std::optional<int> key = {}) const;

  // The output of a layer, or the model's input for the name "input". Logits and the outputs of
  // float layers have no codes.
  Tensor values(std::string_view layer) const;
  QuantizedTensor codes(std::string_view layer) const;
  Tensor gradient(std::string_view layer) const;  // the gradient of the loss for that output

  // The maps of an attention layer, as 1 x heads x steps x steps. Row i of a head has the share of
  // each step in the output at step i, so the row adds up to 1.
  Tensor attention(std::string_view layer) const;

 private:
  friend const detail::Run& detail::run_of(const Recording& recording);
  friend void detail::set_origin(Recording& recording, const detail::SampleOrigin& origin);

  std::shared_ptr<detail::Run> run_;
};

}  // namespace tiny
