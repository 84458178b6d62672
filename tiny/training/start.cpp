#include "start.h"

#include "../../kernels/base/fail.h"
#include "segmenting.h"
#include "splits.h"
#include "transfer.h"

namespace tiny {
namespace detail {
namespace {

// Weights with which each class counts as much as any other.
std::vector<float> balanced_weights(const Dataset& data, int classes) {
  std::vector<float> weights(classes);
  for (const int label : data.labels()) ++weights.at(label);
  for (float& weight : weights) weight = static_cast<float>(data.size()) / std::max(weight, 1.0F);
  return weights;
}

std::vector<float> balanced_pixel_weights(const Dataset& data, int outputs) {
  std::vector<float> weights;
  for (const int64_t pixels : pixels_of_classes(data.targets(), outputs / data.shape().pixels())) {
    weights.push_back(1 / static_cast<float>(std::max<int64_t>(pixels, 1)));
  }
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

void TrainingRun::fit_model(Network& network) {
  is_transfer_ = is_transfer(network, *data_);
  const bool has_new_last_layer = fit_to_data(network, *data_, notes_);
  if (is_transfer_ && has_new_last_layer) shrink_last_layer(network);
}

void TrainingRun::fit_model(FrozenModel& model) {
  if (options_.relative_rates) {
    fail({"a frozen model has one learning rate for all layers; leave out ",
          Option{"relative_rates"}});
  }
  fit_to_data(model, *data_, notes_);
}

void TrainingRun::settle_options(std::span<const LayerSummary> layers, int outputs,
                                 uint64_t models_seed) {
  if (options_.seed == TrainOptions::models_seed) {
    options_.seed = checkpoint_.number("seed").value_or(models_seed);
  }
  if (options_.balances_classes) {
    options_.class_weights = task_ == Task::segment ? balanced_pixel_weights(data_->train, outputs)
                                                    : balanced_weights(data_->train, outputs);
  }
  settle_length(layers);
  if (is_transfer_) notes_.push_back(transfer_in_words(options_));
  const double warmup = options_.schedule.warmup_epochs;
  const int batches = data_->train.batches(options_.batch_size).size();
  if (options_.steps > 0 && warmup * batches > options_.steps) {
    throw UsageError({Option{"warmup_epochs"},
                      fmt::format(": a warm-up of {} epochs has {:.0f} steps, but the run has only "
                                  "{}; shorten the warm-up",
                                  warmup, warmup * batches, options_.steps)});
  }
  if (warmup > options_.epochs) {
    throw UsageError(
        {Option{"warmup_epochs"},
         fmt::format(": a warm-up of {} epochs is longer than the run, which has {}; shorten it",
                     warmup, options_.epochs)});
  }
}

void TrainingRun::note_preparation(Preparation before) {
  if (before == Preparation::digits || trainee_->info().prepare != Preparation::digits) return;
  notes_.emplace_back(
      "the pictures look like MNIST's digits, so new pictures will be cleaned up in the same way");
}

Trainer& TrainingRun::begin(const std::function<void()>& between_batches) {
  if (needs_trials_) find_epochs_by_trials(between_batches);
  if (options_.on_note) {
    for (const Message& note : notes_) options_.on_note(note);
  }
  return trainer_.emplace(*trainee_, *data_, options_, checkpoint_);
}

}  // namespace detail

std::vector<EpochResult> train(Network& network, const Data& data) {
  return train(network, data, usual_options(network, data));
}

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
