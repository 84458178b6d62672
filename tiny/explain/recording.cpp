#include "recording.h"

#include <fmt/format.h>

#include <numeric>

#include "../../kernels/base/fail.h"
#include "attention_maps.h"
#include "run.h"
#include "text_sample.h"
#include "working.h"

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

void check_key(int key, const Stage& stage, Index at, Pass pass) {
  const AttentionShape* shape = attention_shape_of(stage);
  if (!shape || pass != Pass::forward) {
    fail({Option{"key"}, " is only for an output of an attention layer in int8; leave it out"});
  }
  const int query = at.y * stage.shape.width + at.x,
            last = shape->causal ? query : shape->steps - 1;
  if (key < 0 || key > last) {
    fail({Option{"key"},
          fmt::format(": the query of step {} sees the steps 0 to {}, got {}", query, last, key)});
  }
}

}  // namespace

Recording::Recording(const Network& network, const Tensor& sample, const RecordingOptions& options)
    : run_(std::make_shared<Run>(cut_to_sample(network, sample), sample, options)) {}

Recording::Recording(const FrozenModel& model, const Tensor& sample)
    : run_(std::make_shared<Run>(cut_to_sample(model, sample), sample)) {}

Recording::Recording(const FrozenModel& model, const Tensor& sample,
                     const RecordingOptions& options) {
  const auto run = std::make_shared<Run>(cut_to_sample(model, sample), sample);
  run->record_learning(options);
  run_ = run;
}

Recording::Recording(const Network& network, std::string_view prompt,
                     const RecordingOptions& options)
    : Recording(network, prompt_sample(network.info(), prompt), options) {}

Recording::Recording(const FrozenModel& model, std::string_view prompt)
    : Recording(model, prompt_sample(model.info(), prompt)) {}

Trace Recording::trace(std::string_view layer, const std::vector<int>& at, Pass pass,
                       std::optional<int> key) const {
  const int index = run_->find(layer);
  const Stage& stage = run_->stages[index];
  const Dims dims = run_->dims_of(index, pass);
  if (pass != Pass::forward && stage.name != layer) {
    fail("layer \"{}\" is fused into \"{}\", and has no backward pass of its own; choose \"{}\"",
         layer, stage.name, stage.name);
  }
  const Index place = checked_place(at, dims, stage, pass);
  if (key) check_key(*key, stage, place, pass);
  return trace_of(*run_, index, place, pass, key.value_or(-1));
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

Tensor Recording::attention(std::string_view layer) const {
  const Stage& stage = run_->stages[run_->find(layer)];
  if (!attention_shape_of(stage)) {
    fail("layer \"{}\" has no maps, because it is not an attention layer in int8", layer);
  }
  Tensor shares = attention_maps(stage);
  const int steps = shares.dims().w;
  for (float* row = shares.begin(); row != shares.end(); row += steps) {
    const float total = std::accumulate(row, row + steps, 0.0F);
    for (int j = 0; j < steps; ++j) row[j] /= total;
  }
  return shares;
}

const Run& detail::run_of(const Recording& recording) { return *recording.run_; }

void detail::set_origin(Recording& recording, const SampleOrigin& origin) {
  Run& run = *recording.run_;
  run.sample_place = origin.place;
  run.stages[0].origins = origin.values;
  for (int i = 1; i < std::ssize(run.stages); ++i) {
    const std::vector<ValueOrigin>& before = run.stages[run.stages[i].inputs[0]].origins;
    if (!before.empty() && keeps_places(run, i)) run.stages[i].origins = before;
  }
}

}  // namespace tiny
