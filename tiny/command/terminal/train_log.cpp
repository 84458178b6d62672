#include "train_log.h"

#include <cmath>

#include "../../explain/scores.h"
#include "terminal.h"

namespace tiny::command {
namespace {

// 1, 2, 5, 10, 20, 50...
bool is_round(int number) {
  while (number % 10 == 0) number /= 10;
  return number == 1 || number == 2 || number == 5;
}

}  // namespace

std::string TrainLog::epoch_name(int epoch) const {
  if (is_open_ended_) return fmt::format("epoch {:4}", epoch);
  const std::string last = std::to_string(epochs_);
  return fmt::format("epoch {:{}}/{}", epoch, last.size(), last);
}

std::string TrainLog::score_of(const char* split, const Evaluation& score) const {
  if (score.samples == 0) return "";
  if (task_ == Task::classify)
    return fmt::format("  {} accuracy {:6.2f}%", split, 100 * score.accuracy);
  if (task_ == Task::segment) return fmt::format("  {} mean IoU {:.4f}", split, score.mean_iou);
  if (task_ == Task::generate) return fmt::format("  {} loss {:<#8.4g}", split, score.loss);
  return task_ == Task::regress ? fmt::format("  {} RMSE {:<#8.4g}", split, std::sqrt(score.mse))
                                : fmt::format("  {} mse {:<#8.4g}", split, score.mse);
}

void TrainLog::print_epoch(const EpochResult& epoch, std::string_view time_left) const {
  if (is_brief_ && !is_round(epoch.epoch) && epoch.epoch < epochs_ && epoch.train_seconds < 1)
    return;
  const std::string validation =
      epoch.validation.samples > 0
          ? fmt::format("  validation loss {:<#8.4g}", epoch.validation_loss)
          : "";
  fmt::print(stream_, "{}  loss {:<#8.4g}{}{}  {:.1f} s{}\n", epoch_name(epoch.epoch), epoch.loss,
             validation, styled(score_of("test", epoch.test), Style::bold, stream_),
             epoch.train_seconds, time_left);
  std::fflush(stream_);
}

void TrainLog::print_kept(const EpochResult& last, const Evaluation& test) const {
  fmt::print(
      stream_, "Kept epoch {} of {}, which had the lowest {} loss{}\n", last.best_epoch, last.epoch,
      last.validation.samples > 0 ? "validation" : "training",
      test.samples == 0
          ? ""
          : fmt::format(": {} on {}", styled(detail::score_text(test, task_), Style::bold, stream_),
                        counted(test.samples, "test sample")));
}

Json TrainLog::as_json(const std::vector<EpochResult>& epochs) const {
  const std::string measure = detail::score_name(task_);
  const auto json_of = [&](const Evaluation& score) {
    return score.samples == 0 ? Json() : Json(detail::score_value(score, task_));
  };
  Json list = Json::array();
  for (const EpochResult& epoch : epochs) {
    Json& entry = list.emplace_back(Json{{"epoch", epoch.epoch},
                                         {"loss", epoch.loss},
                                         {"test_" + measure, json_of(epoch.test)},
                                         {"train_seconds", epoch.train_seconds}});
    if (epoch.validation.samples == 0) continue;
    entry["validation_loss"] = epoch.validation_loss;
    entry["validation_" + measure] = json_of(epoch.validation);
  }
  return list;
}

}  // namespace tiny::command
