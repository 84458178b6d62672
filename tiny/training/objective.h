#pragma once

#include "loss.h"
#include "train.h"

namespace tiny::detail {

// What the output should be, for the tasks that have no labels.
inline const Tensor& targets_of(const Batch& batch, Task task) {
  return task == Task::reconstruct ? batch.images : batch.targets;
}

// A loss, fitted to a network's task: it knows what in a batch the output is compared with.
class Objective {
 public:
  Objective(const Network& network, LossKind kind);

  // Valid until the next call.
  const Loss& loss(const Tensor& output, const Batch& batch);

 private:
  const Tensor& targets(const Tensor& output, const Batch& batch);

  Task task_;
  LossKind kind_;
  bool ends_in_softmax_;
  Tensor one_hot_;
  Loss loss_;
};

}  // namespace tiny::detail
