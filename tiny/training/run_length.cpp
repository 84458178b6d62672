// Chooses the length of a run if the user has not given one. docs/training.md has the rules.
#include <algorithm>
#include <cmath>

#include "../../kernels/base/format.h"
#include "../model/inputs.h"
#include "../model/text.h"
#include "adopt.h"
#include "defaults.h"
#include "splits.h"
#include "start.h"

namespace tiny::detail {
namespace {

// True for tables and signals. No fixed number of epochs suits them all: on the small Iris data
// set, five epochs are only 15 steps.
bool trains_until_it_has_learned(const Data& data) {
  if (input_kind_of(data) == InputKind::text || data.recipe.sound) return false;
  if (are_dim(data.train)) return true;
  return input_kind_of(data) == InputKind::measurements &&
         (!is_picture(data.train.shape()) || !data.recipe.fill.empty());
}

// If there are only a few hundred samples, a validation split takes too many away from training,
// and it is still too small to show when to stop. So if runs are fast, trial runs on folds of the
// training split find the length of the real run.
bool suits_trial_runs(std::span<const LayerSummary> layers, const Data& data) {
  int64_t multiplies = 0;
  for (const LayerSummary& layer : layers) multiplies += layer.multiplies;
  const int samples = data.train.size();
  return data.validation.empty() && samples <= 3000 && samples * multiplies <= 50'000'000 &&
         usual_validation(data) > 0;
}

}  // namespace

// Afterwards, `steps` is 0 if the run's length is counted in epochs.
void TrainingRun::settle_steps() {
  if (options_.steps != TrainOptions::automatic) return;
  const bool is_new_text_run = input_kind_of(*data_) == InputKind::text && !checkpoint_.model();
  const int64_t steps =
      checkpoint_.number("steps").value_or(is_new_text_run ? usual_steps_for_text : 0);
  options_.steps = options_.epochs == TrainOptions::automatic
                       ? static_cast<int>(std::clamp<int64_t>(steps, 0, INT32_MAX))
                       : 0;
}

void TrainingRun::settle_length(std::span<const LayerSummary> layers) {
  constexpr int open = TrainOptions::automatic;
  int &epochs = options_.epochs, &patience = options_.patience;
  const int batch = options_.batch_size;
  settle_steps();
  const int steps = options_.steps;
  const bool learns_until_done =
      epochs == open && steps == 0 && task_ != Task::segment && trains_until_it_has_learned(*data_);
  chose_epochs_ = learns_until_done || (epochs == open && patience > 0);

  // A run that is resumed keeps what was chosen when it began.
  const auto stored = [&](const char* name, int otherwise) {
    return static_cast<int>(
        std::clamp<int64_t>(checkpoint_.number(name).value_or(otherwise), otherwise, INT32_MAX));
  };
  if (epochs == open) epochs = stored("epochs", open);
  if (patience == open && checkpoint_.model()) patience = stored("patience", 0);

  const bool had_no_patience = patience == open || (patience == 0 && checkpoint_.model());
  needs_trials_ = learns_until_done && epochs == open && had_no_patience && !options_.validation &&
                  suits_trial_runs(layers, *data_);
  if (needs_trials_) patience = 0;
  const bool stops = patience == open ? learns_until_done : patience > 0;
  if (epochs == open) {
    epochs = stops || needs_trials_ ? usual_most_epochs(*data_, batch)
                                    : usual_epochs(task_, is_transfer_, *data_, batch);
  }
  const double share = options_.validation.value_or(stops ? usual_validation(*data_) : 0);
  if (share != 0 && data_->validation.empty()) {
    hold_out_validation(data_to_change(), share, split_seed_.value_or(options_.seed));
  }
  if (steps > 0) epochs = (steps - 1) / data_->train.batches(batch).size() + 1;
  if (patience == open) patience = stops ? usual_patience(*data_, batch) : 0;
  if (!stops) return;
  const int watched = data_->validation.size();
  notes_.push_back(
      fmt::format("the run stops once the loss on {} has not fallen for {}",
                  watched == 0 ? "the training samples" : counted(watched, "validation sample"),
                  counted(patience, "epoch")));
}

// The trials work on copies of the trainee, and call `between_batches` unless it is empty.
void TrainingRun::find_epochs_by_trials(const std::function<void()>& between_batches) {
  const Data& data = *data_;
  TrainOptions options = options_;
  options.should_stop = [&] {
    if (between_batches) between_batches();
    return false;
  };
  options.epochs = usual_most_epochs(data, options.batch_size);
  options.patience = usual_patience(data, options.batch_size);

  // Each epoch's validation loss, averaged over the folds. A trial that has stopped keeps its last
  // loss.
  const std::vector<Division> folds = folds_of(data, 5, options.seed);
  std::vector<double> losses(options.epochs);
  for (const auto& [kept, held_out] : folds) {
    const Data fold{.train = data.train.subset(kept), .validation = data.train.subset(held_out)};
    const std::unique_ptr<Trainee> copy = trainee_->copy_for(fold, options);
    Checkpoint none;
    const std::vector<EpochResult> epochs = Trainer(*copy, fold, options, none).finish();
    const double weight = 1.0 * fold.validation.size() / data.train.size();
    for (size_t i = 0; i < losses.size(); ++i) {
      losses[i] += weight * epochs[std::min(i, epochs.size() - 1)].validation_loss;
    }
  }
  // Take the first epoch whose loss is near the lowest. Later improvements may be only chance.
  const double lowest = *std::min_element(losses.begin(), losses.end());
  int best = 0;
  while (is_gain(losses[best], lowest + std::abs(lowest) / 100, trainee_->info().task)) ++best;
  // The trials stop long before their learning rate has fallen. The real run lowers its rate to 0,
  // so it needs twice as many steps to get as far.
  const ScheduleKind kind = options.schedule.kind;
  const int factor = kind == ScheduleKind::linear || kind == ScheduleKind::cosine ? 2 : 1;
  const auto warmup = static_cast<int>(std::ceil(options.schedule.warmup_epochs));
  options_.epochs = std::max({factor * (best + 1), warmup, checkpoint_.epochs_begun()});
  notes_.push_back(
      fmt::format("the run needs {}, according to trial runs on {} folds of the training samples",
                  counted(options_.epochs, "epoch"), folds.size()));
}

}  // namespace tiny::detail
