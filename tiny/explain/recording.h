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
const Run& run_of(const Recording& recording);
}  // namespace detail

// What the backward pass is to aim at.
struct RecordingOptions {
  std::optional<int> label = {};  // for a classifier; unless given, the class that it picks
  Tensor target = {};             // or an output to aim at, by the mean squared error
  double learning_rate = 0.02;
};

// One sample's way through a model in int8, kept so that any number on it can be traced. The model
// is not changed, and need not outlive the recording.
class Recording {
 public:
  // The forward pass is that of Mode::evaluate, and the backward pass belongs to it: stored ranges
  // and statistics, and no dropout. A layer that has no range yet takes this sample's.
  Recording(const Network& network, const Tensor& sample, const RecordingOptions& options = {});
  Recording(const FrozenModel& model, const Tensor& sample);  // forward only
  // Also with a step of integer learning, for the layers that are not held fixed. If the model is
  // so sure of its own answer that it has no gradient, the label is its second choice unless given.
  Recording(const FrozenModel& model, const Tensor& sample, const RecordingOptions& options);

  // `at` is C, Y, X, or O, C, Y, X for a weight. Indices at the end that can only be 0 may be left
  // out. Throws, listing what is valid, for a wrong layer or place.
  Trace trace(std::string_view layer, const std::vector<int>& at, Pass pass = Pass::forward) const;

  // A layer's output, or that of "input". Logits and float layers have no codes.
  Tensor values(std::string_view layer) const;
  QuantizedTensor codes(std::string_view layer) const;
  Tensor gradient(std::string_view layer) const;  // of the loss, for that output

 private:
  friend const detail::Run& detail::run_of(const Recording& recording);

  std::shared_ptr<const detail::Run> run_;
};

}  // namespace tiny
