#pragma once

#include <functional>
#include <vector>

#include "../graph/frozen.h"
#include "../graph/network.h"
#include "dataset.h"

namespace tiny {

// How well a model does on a data set. Which figures apply depends on the model's task.
struct Evaluation {
  int samples = 0;
  double accuracy = 0;                // classify: from 0 to 1
  std::vector<int> predictions = {};  // classify: each sample's class
  double mse = 0;                     // reconstruct and regress: the mean squared error
};

// The batch size changes the speed, and no 8-bit result.
Evaluation evaluate(Network& network, const Dataset& data, int batch_size = 64);
Evaluation evaluate(const FrozenModel& model, const Dataset& data, int batch_size = 64);

namespace detail {
// The same, and `watch` is shown each batch with the model's output for it.
using WatchBatch = std::function<void(const Batch&, const Tensor& output)>;
Evaluation evaluate_watching(Network& network, const Dataset& data, int batch_size,
                             const WatchBatch& watch);
Evaluation evaluate_watching(const FrozenModel& model, const Dataset& data, int batch_size,
                             const WatchBatch& watch);
// With another way to run the model.
using RunBatch = std::function<void(const Tensor& input, Tensor& output)>;
Evaluation evaluate_running(const FrozenModel& model, const Dataset& data, int batch_size,
                            const RunBatch& run);
Evaluation evaluate_running(const Network& network, const Dataset& data, int batch_size,
                            const WatchBatch& watch, const RunBatch& run);
}  // namespace detail

}  // namespace tiny
