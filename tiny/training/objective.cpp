#include "objective.h"

#include "../../kernels/base/fail.h"
#include "../model/forecast.h"
#include "../model/scaling.h"
#include "check.h"
#include "segmenting.h"

namespace tiny::detail {
namespace {

// Scales the weights so that their mean over the samples is 1. The learning rate then keeps its
// meaning.
std::vector<float> normalized(std::vector<float> weights, const Dataset& data, int classes) {
  const auto is_wrong = [](float weight) { return !(weight >= 0) || std::isinf(weight); };
  if (std::ssize(weights) != classes || std::any_of(weights.begin(), weights.end(), is_wrong)) {
    fail("class weights are one number of 0 or more for each of the {} classes, got {}", classes,
         weights.size());
  }
  double sum = 0;
  for (const int label : data.labels()) sum += weights[label];
  int64_t count = std::ssize(data.labels());
  if (data.labels().empty()) {  // the data has masks, so the mean is over the pixels
    const std::vector<int64_t> pixels = pixels_of_classes(data.targets(), classes);
    for (int c = 0; c < classes; ++c) {
      sum += weights[c] * static_cast<double>(pixels[c]);
      count += pixels[c];
    }
  }
  if (sum == 0) fail("the class weights are 0 for every training sample; raise one");
  for (float& weight : weights)
    weight = static_cast<float>(weight / sum * static_cast<double>(count));
  return weights;
}

}  // namespace

Objective::Objective(ModelView model, const TrainOptions& options, const Dataset& data)
    : scaling_(model.info.recipe.output),
      gives_one_probability_(gives_one_probability(model)),
      ends_in_softmax_(output_of(model) == Gives::distribution),
      gives_(output_of(model)),
      task_(model.info.task),
      kind_(options.loss),
      custom_(options.custom_loss) {
  const Link& last = model.wiring.last();
  if (kind_ == LossKind::automatic) kind_ = usual_loss(task_);
  if (kind_ != LossKind::cross_entropy && task_ == Task::generate) {
    fail("a text model learns with cross-entropy; choose no other loss");
  }
  if (kind_ != LossKind::cross_entropy && task_ == Task::segment) {
    fail("masks are learned with cross-entropy; choose no other loss");
  }
  if (kind_ == LossKind::cross_entropy && usual_loss(task_) != kind_) {
    fail("cross-entropy is for the task \"classify\"; choose another loss");
  }
  if (kind_ == LossKind::cross_entropy && gives_one_probability_) {
    kind_ = LossKind::binary_cross_entropy;
  }
  if (kind_ == LossKind::binary_cross_entropy && !last.kind->gives_probabilities()) {
    fail("binary cross-entropy needs probabilities, but the network ends in {}; add a sigmoid",
         last.kind_name);
  }
  if (custom_ && (options.loss != LossKind::automatic || !options.class_weights.empty())) {
    fail("a custom loss takes the place of `loss` and `class_weights`; leave those out");
  }
  if (options.class_weights.empty()) return;
  if (task_ != Task::classify && task_ != Task::segment) {
    fail("class weights are for the task \"classify\", and for masks; leave them out");
  }
  const Shape answer = answer_shape(model);
  class_weights_ = normalized(options.class_weights, data,
                              task_ == Task::segment ? answer.channels : answer.size());
}

const Loss& Objective::loss(const Tensor& output, const Batch& batch) {
  if (custom_) return loss_ = custom_(output, batch);
  if (task_ == Task::segment) {
    compare_with_masks(output, gives_, batch.targets, class_weights_, loss_);
  } else if (!class_weights_.empty()) {
    weigh_samples(output, batch.labels);
  } else if (task_ == Task::classify) {
    compare_with_labels(output, batch.labels, loss_);
  } else if (task_ == Task::generate) {
    token_cross_entropy(output, batch.targets, loss_);
  } else if (scaling_.empty()) {
    compare_with_targets(output, targets_of(batch, task_), loss_);
  } else {
    targets_ = targets_of(batch, task_);
    if (targets_.size() != output.size()) compare_with_targets(output, targets_, loss_);  // throws
    forecasts_to_changes(scaling_, batch.images, unscaled_ = output);
    forecasts_to_changes(scaling_, batch.images, targets_);
    to_layer_units(scaling_, output_ = unscaled_);
    to_layer_units(scaling_, targets_);
    compare_with_targets(output_, targets_, loss_);
    divide_by_deviation(scaling_, unscaled_, loss_.gradient);
  }
  return loss_;
}

WatchBatch Objective::averaging_into(double* mean, int samples) {
  if (!mean) return {};
  return [=, this](const Batch& batch, const Tensor& output) {
    *mean += loss(output, batch).value * output.dims().n / samples;
  };
}

void Objective::compare_with_targets(const Tensor& output, const Tensor& targets,
                                     Loss& loss) const {
  if (kind_ == LossKind::mean_squared_error) {
    mean_squared_error(output, targets, loss);
  } else if (kind_ == LossKind::mean_absolute_error) {
    mean_absolute_error(output, targets, loss);
  } else if (kind_ == LossKind::binary_cross_entropy) {
    binary_cross_entropy(output, targets, loss);
  } else {
    cross_entropy_after_softmax(output, targets, loss);
  }
}

// As targets, a label is 1 for its class and 0 for the others.
void Objective::compare_with_labels(const Tensor& output, std::span<const int> labels, Loss& loss) {
  if (kind_ == LossKind::cross_entropy && !ends_in_softmax_) {
    return cross_entropy(output, labels, loss);
  }
  targets_.resize({output.dims().n, output.dims().sample().size()});
  std::fill(targets_.begin(), targets_.end(), 0.0F);
  for (int n = 0; n < output.dims().n; ++n) {
    const int place = gives_one_probability_ ? labels[n] - 1 : labels[n];
    if (place >= 0) targets_(n, place) = 1;
  }
  compare_with_targets(output, targets_, loss);
}

// The mean over the samples of each one's own loss times its class's weight.
void Objective::weigh_samples(const Tensor& output, std::span<const int> labels) {
  const int samples = output.dims().n;
  loss_.value = 0;
  loss_.gradient.resize(output.dims());
  output_.resize(batch_of(1, output.dims().sample()));
  for (int n = 0; n < samples; ++n) {
    std::copy_n(output.sample(n).data(), output_.size(), output_.data());
    compare_with_labels(output_, labels.subspan(n, 1), one_loss_);
    const float share = class_weights_[labels[n]] / static_cast<float>(samples);
    loss_.value += share * one_loss_.value;
    for (int64_t i = 0; i < output_.size(); ++i) {
      loss_.gradient[n * output_.size() + i] = share * one_loss_.gradient[i];
    }
  }
}

}  // namespace tiny::detail
