#include "frozen_trainee.h"

#include "../model/model_options.h"
#include "../training/adopt.h"
#include "../training/anomaly.h"
#include "../training/check.h"
#include "../training/defaults.h"
#include "../training/names.h"
#include "../training/ranges.h"
#include "../training/trainer.h"

namespace tiny {
namespace detail {
namespace {

void check_plain(const TrainOptions& options, Task task) {
  const auto refuse = [](std::string_view what) {
    fail(
        "integer learning is plain gradient descent, with no {}; leave that out, or train a model "
        "that is not frozen in int8",
        what);
  };
  const OptimizerOptions& descent = options.optimizer.options();
  if (options.optimizer.kind() != OptimizerKind::sgd) {
    refuse(name_of(options.optimizer.kind(), optimizer_names));
  }
  if (descent.momentum.value_or(0) != 0) refuse("momentum");
  if (descent.weight_decay.value_or(0) != 0) refuse("weight decay");
  if (!options.class_weights.empty()) refuse("class weights");
  if (!options.master_weights) refuse("master weights to do without");
  const LossKind own =
      task == Task::classify ? LossKind::cross_entropy : LossKind::mean_squared_error;
  if (options.custom_loss || (options.loss != LossKind::automatic && options.loss != own)) {
    refuse(fmt::format("loss but {} for this task", name_of(own, loss_names)));
  }
  checked_millionths(options.optimizer.learning_rate());
}

FrozenModel for_run(const FrozenModel& model, const Data& data, const TrainOptions& options) {
  check_plain(options, model.info().task);
  check_run(model, data, options);
  graph_of(model).wiring.check_batch(
      batch_of(std::clamp(options.batch_size, 1, data.train.size()), model.input_shape()));
  ModelDescription description = model.describe();
  ModelInfo info = model.info();
  adopt_recipe(info, model.input_shape(), data);
  write_info(info, description);
  return FrozenModel(description);
}

}  // namespace

FrozenTrainee::FrozenTrainee(const FrozenModel& model, const Data& data,
                             const TrainOptions& options)
    : first_(for_run(model, data, options)), objective_(first_), train_(data.train) {
  learning_.emplace(first_);
}

double FrozenTrainee::learn(const Batch& batch, Optimizer& optimizer) {
  const int samples = batch.images.dims().n;
  std::vector<uint8_t> targets;
  if (info().task != Task::classify) targets = first_.output_codes(targets_of(batch, info().task));
  learning_->step(samples, first_.input_codes(batch.images).data(), {batch.labels, targets.data()},
                  in_millionths(optimizer.learning_rate()));
  return objective_.loss(first_.output_values(learning_->output()), batch).value;
}

Evaluation FrozenTrainee::score(const Dataset& data, double* mean_loss) {
  return evaluate_watching(model(), data, samples_at_once(first_.layers()),
                           objective_.averaging_into(mean_loss, data.size()));
}

void FrozenTrainee::end_epoch() {
  if (info().task == Task::reconstruct) anomaly_threshold_ = anomaly_threshold(model(), train_);
}

ModelDescription FrozenTrainee::describe() const {
  ModelDescription model = learning_->describe();
  if (anomaly_threshold_) model.recipe.anomaly_threshold = anomaly_threshold_;
  return model;
}

void FrozenTrainee::restore(const ModelDescription& model) {
  anomaly_threshold_.reset();
  learning_.emplace(FrozenModel(model));
}

Optimizer plain_descent(const FrozenModel& model, int batch, std::optional<double> rate) {
  return Sgd(
      {.learning_rate = rate.value_or(usual_rate_for(graph_of(model), std::max(batch, 1)) / 1e6),
       .momentum = 0});
}

std::vector<EpochResult> train_for_trial(const FrozenModel& model, const Data& data,
                                         const TrainOptions& options) {
  FrozenTrainee trainee(model, data, options);
  return Trainer(trainee, data, options).finish();
}

}  // namespace detail

std::vector<EpochResult> train(FrozenModel& model, const Data& data, const LearnOptions& options) {
  const FrozenModel chosen = options.fixed ? detail::with_fixed(model, *options.fixed) : model;
  const TrainOptions loop{
      .epochs = options.epochs,
      .batch_size = options.batch_size,
      .optimizer = detail::plain_descent(chosen, options.batch_size, options.learning_rate),
      .schedule = options.schedule,
      .augmentation = options.augmentation,
      .seed = options.seed,
      .checkpoint = options.checkpoint,
      .resume = options.resume,
      .should_stop = options.should_stop,
      .patience = options.patience};
  detail::FrozenTrainee trainee(chosen, data, loop);
  detail::Trainer trainer(trainee, data, loop);
  trainer.after_batch = options.after_batch;
  if (options.after_epoch) {
    trainer.after_epoch = [&](const EpochResult& epoch) {
      options.after_epoch(epoch, trainee.model());
    };
  }
  std::vector<EpochResult> epochs = trainer.finish();
  model = trainee.model();
  return epochs;
}

}  // namespace tiny
