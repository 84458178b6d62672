#pragma once

#include <algorithm>
#include <cmath>

#include "loss.h"
#include "train.h"

namespace tiny::detail {

// What the output should be, for the tasks that have no labels.
inline const Tensor& targets_of(const Batch& batch, Task task) {
  return task == Task::reconstruct ? batch.images : batch.targets;
}

// Whether the validation loss has fallen enough to go on training. A margin is needed, because the
// loss of classes that can be told apart falls for ever, by less and less.
inline bool is_gain(double best, double loss, Task task) {
  return best - loss > std::max(1e-3 * std::abs(best), task == Task::classify ? 1e-3 : 0);
}

// A loss, fitted to a network's task: it knows what in a batch the output is compared with.
class Objective {
 public:
  // The options choose the loss. Their class weights are normalized over `data`.
  // The model must outlive it.
  explicit Objective(const Network& network, const TrainOptions& options = {},
                     const Dataset& data = {});
  explicit Objective(const FrozenModel& model);

  // Valid until the next call. Scaled targets are compared as scaled, so that each counts alike.
  const Loss& loss(const Tensor& output, const Batch& batch);
  // Adds the mean loss of so many samples to `mean`, batch by batch. Nothing if that is null.
  WatchBatch averaging_into(double* mean, int samples);

 private:
  template <class Model>
  Objective(const Model& model, const TrainOptions& options, const Dataset& data, int);

  void compare_with_targets(const Tensor& output, const Tensor& targets, Loss& loss) const;
  void compare_with_labels(const Tensor& output, std::span<const int> labels, Loss& loss);
  void weigh_samples(const Tensor& output, std::span<const int> labels);

  std::function<const Scaling&()> scaling_;  // a run settles it only after this is made
  bool gives_one_probability_, ends_in_softmax_;
  Task task_;
  LossKind kind_;
  std::vector<float> class_weights_;
  CustomLoss custom_;
  Tensor output_, targets_;  // room to work in
  Loss loss_, one_loss_;
};

}  // namespace tiny::detail
