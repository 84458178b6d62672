#pragma once

#include <algorithm>
#include <cmath>

#include "scoring.h"
#include "train.h"

namespace tiny::detail {

// What the output should be, for the tasks that have no labels.
inline const Tensor& targets_of(const Batch& batch, Task task) {
  return task == Task::reconstruct ? batch.images : batch.targets;
}

inline LossKind usual_loss(Task task) {
  const bool has_classes =
      task == Task::classify || task == Task::generate || task == Task::segment;
  return has_classes ? LossKind::cross_entropy : LossKind::mean_squared_error;
}

// Whether the validation loss has fallen enough to continue training. A margin is needed, because
// the loss never stops falling if the classes can be separated perfectly.
inline bool is_gain(double best, double loss, Task task) {
  return best - loss > std::max(1e-3 * std::abs(best), task == Task::classify ? 1e-3 : 0);
}

// The loss for a network's task. It knows which part of a batch the output is compared with.
class Objective {
 public:
  // The options choose the loss. Their class weights are normalized over `data`.
  explicit Objective(ModelView model, const TrainOptions& options = {}, const Dataset& data = {});

  // The result is valid until the next call. If the targets have a scaling, the scaled values are
  // compared, so that all targets count equally.
  const Loss& loss(const Tensor& output, const Batch& batch);
  // Returns a callback that adds each batch's part of the mean loss over `samples` samples to
  // `mean`. The callback is empty if `mean` is null.
  WatchBatch averaging_into(double* mean, int samples);

 private:
  void compare_with_targets(const Tensor& output, const Tensor& targets, Loss& loss) const;
  void compare_with_labels(const Tensor& output, std::span<const int> labels, Loss& loss);
  void weigh_samples(const Tensor& output, std::span<const int> labels);

  Scaling scaling_;  // of the targets
  bool gives_one_probability_, ends_in_softmax_;
  Gives gives_;
  Task task_;
  LossKind kind_;
  std::vector<float> class_weights_;
  CustomLoss custom_;
  Tensor unscaled_, output_, targets_;  // reused from call to call
  Loss loss_, one_loss_;
};

}  // namespace tiny::detail
