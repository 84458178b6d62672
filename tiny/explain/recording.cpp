#include "recording.h"

#include <fmt/format.h>

#include "../../kernels/base/fail.h"
#include "../graph/text_model.h"
#include "run.h"

namespace tiny {
namespace {

using namespace detail;

Index checked_place(const std::vector<int>& given, Dims dims, const Stage& stage, Pass pass) {
  const std::array sizes{dims.n, dims.c, dims.h, dims.w};
  const size_t first = pass == Pass::weight_gradient ? 0 : 1;
  std::array<int, 4> at{};
  bool fits = first + given.size() <= 4;
  std::string valid;
  for (size_t axis = first; axis < 4; ++axis) {
    const bool is_given = axis - first < given.size();
    if (is_given) at[axis] = given[axis - first];
    fits &= is_given ? at[axis] >= 0 && at[axis] < sizes[axis] : sizes[axis] == 1;
    valid += fmt::format("{}{} is 0", valid.empty() ? "" : ", ", "OCYX"[axis]);
    if (sizes[axis] > 1) valid += fmt::format(" to {}", sizes[axis] - 1);
  }
  if (!fits) {
    fail("layer \"{}\" has no {} at {}; give {}, where {}", stage.name,
         std::array{"output", "input", "weight"}[static_cast<int>(pass)],
         detail::joined(given, ","), first == 0 ? "O,C,Y,X" : "C,Y,X", valid);
  }
  return {at[0], at[1], at[2], at[3]};
}

const auto& recordable(const auto& model) {
  refuse_text_model(model.info(), "following a number through the layers");
  return model;
}

}  // namespace

Recording::Recording(const Network& network, const Tensor& sample, const RecordingOptions& options)
    : run_(std::make_shared<Run>(recordable(network), sample, options)) {}

Recording::Recording(const FrozenModel& model, const Tensor& sample)
    : run_(std::make_shared<Run>(recordable(model), sample)) {}

Recording::Recording(const FrozenModel& model, const Tensor& sample,
                     const RecordingOptions& options) {
  const auto run = std::make_shared<Run>(recordable(model), sample);
  run->record_learning(options);
  run_ = run;
}

Trace Recording::trace(std::string_view layer, const std::vector<int>& at, Pass pass) const {
  const int index = run_->find(layer);
  const Stage& stage = run_->stages[index];
  const Dims dims = run_->dims_of(index, pass);
  if (pass != Pass::forward && stage.name != layer) {
    fail("layer \"{}\" is fused into \"{}\", and has no backward pass of its own; choose \"{}\"",
         layer, stage.name, stage.name);
  }
  return trace_of(*run_, index, checked_place(at, dims, stage, pass), pass);
}

Tensor Recording::values(std::string_view layer) const {
  return run_->stages[run_->find(layer)].output.int8;
}

QuantizedTensor Recording::codes(std::string_view layer) const {
  const Stage& stage = run_->stages[run_->find(layer)];
  if (!stage.codes) fail("layer \"{}\" gives real values and no codes; ask for its values", layer);
  return *stage.codes;
}

Tensor Recording::gradient(std::string_view layer) const {
  const int index = run_->find(layer);
  const Tensor& gradient = run_->stages[index].gradient;
  if (gradient.empty()) run_->dims_of(index, Pass::input_gradient);  // throws the reason
  return gradient;
}

const Run& detail::run_of(const Recording& recording) { return *recording.run_; }

}  // namespace tiny
