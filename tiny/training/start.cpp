#include "start.h"

#include "../../kernels/base/fail.h"
#include "../model/text.h"
#include "run_length.h"
#include "splits.h"

namespace tiny {
namespace detail {
namespace {

constexpr int epochs_for_pictures = 5;

// Weights with which each class counts as much as any other.
std::vector<float> balanced_weights(const Dataset& data, int classes) {
  std::vector<float> weights(classes);
  for (const int label : data.labels()) ++weights.at(label);
  for (float& weight : weights) weight = static_cast<float>(data.size()) / std::max(weight, 1.0F);
  return weights;
}

}  // namespace

Data& TrainingRun::data_to_change() {
  if (!changed_data_) data_ = &changed_data_.emplace(*data_);
  return *changed_data_;
}

// If a checkpoint has no class names, it has an output for each number from 0, even if its labels
// begin at 1. The data's labels must then be those numbers too.
bool TrainingRun::numbers_classes_for_checkpoint(int outputs) {
  const bool does =
      checkpoint_.model()->classes.empty() && has_names_among_outputs(*data_, outputs);
  if (does) number_named_classes(data_to_change());
  return does;
}

void TrainingRun::follow_checkpoints_classes(Network& network) {
  if (!checkpoint_.model() || checkpoint_.model()->frozen) return;
  const int outputs = answer_shape(Network(*checkpoint_.model())).size();
  if (numbers_classes_for_checkpoint(outputs)) widen_to(network, outputs);
}

void TrainingRun::follow_checkpoints_classes(const FrozenModel& model) {
  if (checkpoint_.model()) numbers_classes_for_checkpoint(answer_shape(model).size());
}

void TrainingRun::fit_data(Shape input, int outputs, const Recipe& recipe) {
  const Shape shape = data_->train.shape();
  if (!data_->train.empty() && shape != input && can_reshape(shape, input)) {
    reshape_data(data_to_change(), input);
  }
  if (has_numbers_as_names(*data_, outputs)) name_numbered_classes(data_to_change());
  const Recipe& latest = checkpoint_.model() ? checkpoint_.model()->recipe : recipe;
  if (latest.split && latest.split->by != SplitBy::place) split_seed_ = latest.split->seed;
  if (needs_dividing_again(*data_, latest)) divide_again(data_to_change(), latest, notes_);
}

void TrainingRun::settle_options(std::span<const LayerSummary> layers, int outputs,
                                 uint64_t models_seed) {
  if (options_.seed == TrainOptions::models_seed) {
    options_.seed = checkpoint_.number("seed").value_or(models_seed);
  }
  if (options_.balances_classes) options_.class_weights = balanced_weights(data_->train, outputs);
  settle_length(layers);
  if (options_.schedule.warmup_epochs > options_.epochs) {
    throw UsageError(
        {Option{"warmup_epochs"},
         fmt::format(": a warm-up of {} epochs is longer than the run, which has {}; shorten it",
                     options_.schedule.warmup_epochs, options_.epochs)});
  }
}

void TrainingRun::settle_length(std::span<const LayerSummary> layers) {
  constexpr int open = TrainOptions::automatic;
  int &epochs = options_.epochs, &patience = options_.patience;
  const int batch = options_.batch_size;
  const bool learns_until_done = epochs == open && trains_until_it_has_learned(*data_);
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
    epochs = stops || needs_trials_ ? usual_most_epochs(*data_, batch) : epochs_for_pictures;
  }
  const double share = options_.validation.value_or(stops ? usual_validation(*data_) : 0);
  if (share != 0 && data_->validation.empty()) {
    hold_out_validation(data_to_change(), share, split_seed_.value_or(options_.seed));
  }
  if (patience == open) patience = stops ? usual_patience(*data_, batch) : 0;
  if (!stops) return;
  const int watched = data_->validation.size();
  notes_.push_back(
      fmt::format("the run stops once the loss on {} has not fallen for {}",
                  watched == 0 ? "the training samples" : counted(watched, "validation sample"),
                  counted(patience, "epoch")));
}

void TrainingRun::note_preparation(Preparation before) {
  if (before == Preparation::digits || trainee_->info().prepare != Preparation::digits) return;
  notes_.emplace_back(
      "the pictures look like MNIST's digits, so new pictures will be cleaned up in the same way");
}

Trainer& TrainingRun::begin(const std::function<void()>& between_batches) {
  if (needs_trials_) {
    const auto [epochs, folds] =
        find_epochs_by_trials(*trainee_, *data_, options_, between_batches);
    options_.epochs = std::max(epochs, checkpoint_.epochs_begun());
    notes_.push_back(
        fmt::format("the run needs {}, according to trial runs on {} folds of the training samples",
                    counted(options_.epochs, "epoch"), folds));
  }
  if (options_.on_note) {
    for (const Message& note : notes_) options_.on_note(note);
  }
  return trainer_.emplace(*trainee_, *data_, options_, checkpoint_);
}

}  // namespace detail

std::vector<EpochResult> train(Network& network, const Data& data, const TrainOptions& options) {
  detail::TrainingRun run(network, data, options);
  detail::Trainer& trainer = run.begin();
  if (options.after_batch) {
    trainer.after_batch = [&](const BatchResult& batch) { options.after_batch(batch, network); };
  }
  if (options.after_epoch) {
    trainer.after_epoch = [&](const EpochResult& epoch) { options.after_epoch(epoch, network); };
  }
  return trainer.finish();
}

}  // namespace tiny
