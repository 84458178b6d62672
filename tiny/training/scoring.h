// Scoring a model of either kind. The code is in evaluate.cpp and anomaly.cpp.
#pragma once

#include <functional>

#include "../graph/wiring.h"
#include "evaluate.h"

namespace tiny::detail {

using RunBatch = std::function<void(const Tensor& input, Tensor& output)>;
using WatchBatch = std::function<void(const Batch&, const Tensor& output)>;

// A model, with the function that computes its outputs. The model must outlive this object.
struct RunningModel {
  RunningModel(Network& network);
  RunningModel(const FrozenModel& model);
  RunningModel(ModelView model, RunBatch its_run) : view(model), run(std::move(its_run)) {}

  ModelView view;
  RunBatch run;
};

// A model that has run already, and gives the same outputs again, one batch after another. It
// serves for one pass over the same samples. The outputs must outlive the result.
RunningModel replaying(ModelView model, std::span<const float> outputs);

// The same as evaluate, but `watch` is also called with each batch and the model's output for it.
Evaluation evaluate_watching(const RunningModel& model, const Dataset& data, int batch_size,
                             const WatchBatch& watch = {});

// Returns a threshold that the anomaly scores of nearly all `normal` samples stay under.
float anomaly_threshold(const RunningModel& model, const Dataset& normal);
// The threshold of a model in training. It is chosen on normal samples that the model does not
// learn from: the validation split, or else the samples that were held out for testing.
float threshold_for(const RunningModel& model, const Data& data);

}  // namespace tiny::detail
