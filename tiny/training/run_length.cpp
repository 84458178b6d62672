#include "run_length.h"

#include <algorithm>
#include <cmath>

#include "../model/inputs.h"
#include "adopt.h"
#include "splits.h"
#include "trainer.h"

namespace tiny::detail {
namespace {

constexpr int least_to_divide = 30;  // the fewest samples from which a validation split is taken

int epochs_for(int steps, const Data& data, int batch_size, int least, int most) {
  return std::clamp(steps / data.train.batches(batch_size).size(), least, most);
}

}  // namespace

bool trains_until_it_has_learned(const Data& data) {
  if (are_dim(data.train)) return true;
  return input_kind_of(data) == InputKind::measurements &&
         (!is_picture(data.train.shape()) || !data.recipe.fill.empty());
}

int usual_patience(const Data& data, int batch_size) {
  return epochs_for(500, data, batch_size, 10, 100);
}

int usual_most_epochs(const Data& data, int batch_size) {
  return epochs_for(50'000, data, batch_size, 30, 2000);
}

double usual_validation(const Data& data) {
  return data.train.size() >= least_to_divide && !has_too_few_different(data.train) ? 0.2 : 0;
}

bool suits_trial_runs(std::span<const LayerSummary> layers, const Data& data) {
  int64_t multiplies = 0;
  for (const LayerSummary& layer : layers) multiplies += layer.multiplies;
  const int samples = data.train.size();
  return data.validation.empty() && samples <= 3000 && samples * multiplies <= 50'000'000 &&
         usual_validation(data) > 0;
}

TrialResult find_epochs_by_trials(const Trainee& trainee, const Data& data, TrainOptions options,
                                  const std::function<void()>& between_batches) {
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
    const std::unique_ptr<Trainee> copy = trainee.copy_for(fold, options);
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
  while (is_gain(losses[best], lowest + std::abs(lowest) / 100, trainee.info().task)) ++best;
  // The trials stop long before their learning rate has fallen. The real run lowers its rate to 0,
  // so it needs twice as many steps to get as far.
  const ScheduleKind kind = options.schedule.kind;
  const int factor = kind == ScheduleKind::linear || kind == ScheduleKind::cosine ? 2 : 1;
  const auto warmup = static_cast<int>(std::ceil(options.schedule.warmup_epochs));
  return {std::max(factor * (best + 1), warmup), static_cast<int>(folds.size())};
}

}  // namespace tiny::detail
