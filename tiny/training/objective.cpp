#include "objective.h"

#include <algorithm>

#include "../../kernels/fail.h"

namespace tiny::detail {

Objective::Objective(const Network& network, LossKind kind)
    : task_(network.info().task), kind_(kind) {
  const std::string last = network.layers().back().kind;
  ends_in_softmax_ = last == "softmax";
  if (kind == LossKind::automatic) {
    kind_ = task_ == Task::classify ? LossKind::cross_entropy : LossKind::mean_squared_error;
  }
  if (kind_ == LossKind::cross_entropy && task_ != Task::classify) {
    fail("cross-entropy is for the task \"classify\"; choose another loss");
  }
  if (kind_ == LossKind::binary_cross_entropy && last != "sigmoid" && !ends_in_softmax_) {
    fail("binary cross-entropy needs probabilities, but the network ends in {}; add a sigmoid",
         last);
  }
}

const Loss& Objective::loss(const Tensor& output, const Batch& batch) {
  if (kind_ == LossKind::mean_squared_error) {
    mean_squared_error(output, targets(output, batch), loss_);
  } else if (kind_ == LossKind::mean_absolute_error) {
    mean_absolute_error(output, targets(output, batch), loss_);
  } else if (kind_ == LossKind::binary_cross_entropy) {
    binary_cross_entropy(output, targets(output, batch), loss_);
  } else if (ends_in_softmax_) {
    cross_entropy_after_softmax(output, targets(output, batch), loss_);
  } else {
    cross_entropy(output, batch.labels, loss_);
  }
  return loss_;
}

// As targets, a label is 1 for its class and 0 for the others.
const Tensor& Objective::targets(const Tensor& output, const Batch& batch) {
  if (task_ != Task::classify) return targets_of(batch, task_);
  one_hot_.resize({output.dims().n, output.dims().sample().size()});
  std::fill(one_hot_.begin(), one_hot_.end(), 0.0F);
  for (int n = 0; n < output.dims().n; ++n) one_hot_(n, batch.labels[n]) = 1;
  return one_hot_;
}

}  // namespace tiny::detail
