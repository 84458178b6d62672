#include "judge.h"

#include <algorithm>

#include "check.h"
#include "progress.h"
#include "ranges.h"

namespace tiny::detail {
namespace {

// The number of samples whose class differs, or else the sum of the squared differences.
double distance_of_answers(const Tensor& output, const Tensor& wanted, Task task) {
  double sum = 0;
  if (task == Task::classify && wanted.dims().sample().size() > 1) {
    for (int n = 0; n < wanted.dims().n; ++n) {
      sum += argmax(output.sample(n)) != argmax(wanted.sample(n));
    }
    return sum;
  }
  for (int64_t i = 0; i < wanted.size(); ++i) {
    const double difference = double{output[i]} - wanted[i];
    sum += difference * difference;
  }
  return sum;
}

}  // namespace

bool can_be_scored(ModelView model, const Dataset& samples) try {
  const std::optional<Dataset> renamed = with_labels_as_names(samples, model.info.classes);
  check_split(renamed ? *renamed : samples, model.wiring[0].shape, answer_shape(model),
              model.info.task);
  return true;
} catch (const Error&) {
  return false;
}

double error_of_score(const FrozenModel& model, const Dataset& samples) {
  const Evaluation score = evaluate(model, samples, samples_at_once(model.layers()));
  const Task task = model.info().task;
  if (task == Task::regress || task == Task::reconstruct) return score.mse;
  if (task == Task::segment) return 1 - score.mean_iou;
  return task == Task::generate ? score.loss : 1 - score.accuracy;
}

std::pair<double, double> errors_of_both(const FrozenModel& first, const FrozenModel& second,
                                         Network& original, const Dataset& samples) {
  if (can_be_scored(first, samples)) {
    return {error_of_score(first, samples), error_of_score(second, samples)};
  }
  std::pair<double, double> errors;
  const ModelInfo& info = original.info();
  Progress progress("Scoring", samples.size());
  for (const Batch& batch : samples.batches(samples_at_once(original.layers()), info)) {
    const Tensor wanted = original.forward(batch.images);
    errors.first += distance_of_answers(first.run(batch.images), wanted, info.task);
    errors.second += distance_of_answers(second.run(batch.images), wanted, info.task);
    progress.advance(wanted.dims().n);
  }
  return errors;
}

}  // namespace tiny::detail
