#include "scores.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "../model/forecast.h"
#include "../model/scaling.h"
#include "../training/check.h"
#include "../training/objective.h"
#include "answers.h"

namespace tiny::detail {
namespace {

std::optional<double> ratio_of(int part, int whole) {
  return whole > 0 ? std::optional(1.0 * part / whole) : std::nullopt;
}

class ErrorSums {
 public:
  void add(double output, double target) {
    squares_ += (output - target) * (output - target);
    sizes_ += std::abs(output - target);
    // Welford's method, which stays accurate when the variance is small and the mean is large.
    const double before = target - mean_;
    mean_ += before / ++count_;
    spread_ += before * (target - mean_);
  }

  Errors errors() const {
    return {std::sqrt(squares_ / count_), sizes_ / count_,
            spread_ > 0 ? 1 - squares_ / spread_ : 0};
  }

 private:
  double count_ = 0, squares_ = 0, sizes_ = 0, mean_ = 0, spread_ = 0;
};

Scores score_classes(const RunningModel& model, const Dataset& data, int batch_size) {
  Scores scores;
  scores.classes.resize(answer_shape(model.view).size());
  int sample = 0;
  const auto watch = [&](const Batch& batch, const Tensor& output) {
    const Answers answers = answers_of(output, output_of(model.view));
    for (int n = 0; n < output.dims().n; ++n, ++sample) {
      const int label = batch.labels[n], answer = answers.classes[n];
      ++scores.classes[label].samples;
      ++scores.classes[answer].answers;
      scores.classes[label].right += answer == label;
      if (answer == label) continue;
      scores.mistakes.push_back({sample, answers.probabilities.sample(n)[answer]});
    }
  };
  scores.evaluation = evaluate_watching(model, data, batch_size, watch);
  return scores;
}

// Fills in each target's errors, and returns the errors of all together.
Errors errors_of(const std::vector<ErrorSums>& sums, std::vector<Errors>& each_target) {
  const auto count = static_cast<double>(sums.size());
  Errors all;
  for (const ErrorSums& target : sums) {
    const Errors& one = each_target.emplace_back(target.errors());
    all.rmse += one.rmse * one.rmse / count;
    all.mae += one.mae / count;
    all.r2 += one.r2 / count;
  }
  all.rmse = std::sqrt(all.rmse);
  return all;
}

Scores score_values(const RunningModel& model, const Dataset& data, int batch_size) {
  const auto& [wiring, info] = model.view;
  const Task task = info.task;
  const Scaling& scaling = info.recipe.output;
  const Shape shape = wiring.last().shape;
  std::vector<ErrorSums> sums(task == Task::regress && shape.pixels() == 1 ? shape.size() : 1);
  std::vector<ErrorSums> scaled_sums = sums;
  Scores scores;
  int sample = 0;
  const auto watch = [&](const Batch& batch, const Tensor& output) {
    for (int n = 0; n < output.dims().n; ++n, ++sample) {
      const auto outputs = output.sample(n), targets = targets_of(batch, task).sample(n);
      Mistake worst{sample};
      for (size_t i = 0; i < outputs.size(); ++i) {
        sums[i % sums.size()].add(outputs[i], targets[i]);
        const float size = std::abs(outputs[i] - targets[i]);
        if (size > worst.size) worst = {sample, size, targets[i], outputs[i]};
      }
      if (worst.size > 0) scores.mistakes.push_back(worst);
    }
    Tensor outputs = output, targets = targets_of(batch, task);
    forecasts_to_changes(scaling, batch.images, outputs);
    forecasts_to_changes(scaling, batch.images, targets);
    to_layer_units(scaling, outputs);
    to_layer_units(scaling, targets);
    for (int64_t i = 0; i < outputs.size(); ++i) {
      scaled_sums[i % std::ssize(sums)].add(outputs[i], targets[i]);
    }
  };
  scores.evaluation = evaluate_watching(model, data, batch_size, watch);
  scores.errors = errors_of(sums, scores.each_target);
  scores.errors.rmse = std::sqrt(scores.evaluation.mse);  // to the last bit
  scores.scaled = errors_of(scaled_sums, scores.each_scaled);
  return scores;
}

}  // namespace

std::optional<double> ClassScore::recall() const { return ratio_of(right, samples); }
std::optional<double> ClassScore::precision() const { return ratio_of(right, answers); }

Scores score_in_detail(const RunningModel& model, const Dataset& data, int batch_size) {
  if (model.view.info.task == Task::generate || model.view.info.task == Task::segment) {
    return {evaluate_watching(model, data, batch_size)};
  }
  Scores scores = model.view.info.task == Task::classify ? score_classes(model, data, batch_size)
                                                         : score_values(model, data, batch_size);
  std::stable_sort(scores.mistakes.begin(), scores.mistakes.end(),
                   [](const Mistake& a, const Mistake& b) { return a.size > b.size; });
  return scores;
}

double score_value(const Evaluation& score, Task task) {
  if (task == Task::segment) return score.mean_iou;
  return task == Task::classify ? score.accuracy : task == Task::generate ? score.loss : score.mse;
}

std::string score_name(Task task) {
  if (task == Task::segment) return "mean_iou";
  return task == Task::classify ? "accuracy" : task == Task::generate ? "loss" : "mse";
}

std::string score_text(const Evaluation& score, Task task) {
  if (task == Task::classify) return fmt::format("accuracy {:.2f}%", 100 * score.accuracy);
  if (task == Task::segment) return fmt::format("IoU {:.4f}", score.mean_iou);
  if (task == Task::generate) return fmt::format("loss {:.4f}", score.loss);
  if (task == Task::regress) return fmt::format("RMSE {:.4g}", std::sqrt(score.mse));
  if (score.auc) return fmt::format("mse {:.4g} (AUC {:.4f})", score.mse, *score.auc);
  return fmt::format("mse {:.4g}", score.mse);
}

bool has_fallen(const Scores& before, const Scores& after) {
  if (before.evaluation.tokens > 0) return after.evaluation.loss > before.evaluation.loss + 0.1;
  if (before.evaluation.pixels > 0)
    return after.evaluation.mean_iou < before.evaluation.mean_iou - 0.01;
  if (!before.classes.empty()) {
    const double loss = before.evaluation.accuracy - after.evaluation.accuracy;
    const int samples = before.evaluation.samples;
    return loss > 0.0101 && (loss * samples > 1.5 || samples <= 20);
  }
  for (size_t i = 0; i < before.each_scaled.size(); ++i) {
    // Rounding always makes a tiny error much larger. So the rise must also lower R² noticeably.
    const Errors &then = before.each_scaled[i], &now = after.each_scaled[i];
    const double least = then.rmse == 0 ? 1e-2 : 1e-3;
    if (now.rmse > 1.1 * then.rmse && (then.r2 - now.r2 > least || then.r2 == 0)) return true;
  }
  return false;
}

}  // namespace tiny::detail
