#include "frozen_trainee.h"

#include "../model/model_options.h"
#include "../training/adopt.h"
#include "../training/anomaly.h"
#include "../training/check.h"
#include "../training/names.h"
#include "../training/ranges.h"
#include "../training/start.h"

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
  if (options.scaling == ScalingRule::standard) refuse("new scaling");
  if (!options.master_weights) refuse("master weights to do without");
  const LossKind own =
      task == Task::classify ? LossKind::cross_entropy : LossKind::mean_squared_error;
  if (options.custom_loss || (options.loss != LossKind::automatic && options.loss != own)) {
    refuse(fmt::format("loss but {} for this task", name_of(own, loss_names)));
  }
  checked_millionths(options.optimizer.learning_rate());
}

}  // namespace

std::unique_ptr<Trainee> make_trainee(const FrozenModel& model, const Data& data,
                                      const TrainOptions& options, Team& team,
                                      const ModelDescription*) {
  if (team.members > 1) {
    fail("processes cannot share the learning of a frozen model; use int8, or one process");
  }
  check_plain(options, model.info().task);
  graph_of(model).wiring.check_batch(
      batch_of(std::clamp(options.batch_size, 1, data.train.size()), model.input_shape()));
  ModelDescription description = model.describe();
  ModelInfo info = model.info();
  adopt_recipe(info, model.input_shape(), data, options.seed);
  write_info(info, description);
  return std::make_unique<FrozenTrainee>(FrozenModel(description), data.train);
}

FrozenTrainee::FrozenTrainee(FrozenModel model, const Dataset& train)
    : first_(std::move(model)), objective_(first_), train_(train) {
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
  return evaluate_watching(FrozenModel(describe()), data, samples_at_once(first_.layers()),
                           objective_.averaging_into(mean_loss, data.size()));
}

void FrozenTrainee::end_epoch() {
  if (info().task == Task::reconstruct)
    anomaly_threshold_ = anomaly_threshold(FrozenModel(describe()), train_);
}

ModelDescription FrozenTrainee::describe() const {
  ModelDescription model = learning_->describe();
  if (anomaly_threshold_) model.recipe.anomaly_threshold = anomaly_threshold_;
  return model;
}

void FrozenTrainee::restore(const ModelDescription& model) {
  anomaly_threshold_.reset();
  first_ = FrozenModel(model);  // its grids turn the samples into codes
  learning_.emplace(first_);
}

Optimizer plain_descent(const FrozenModel& model, int batch, std::optional<double> rate) {
  return Sgd(
      {.learning_rate = rate.value_or(usual_rate_for(graph_of(model), std::max(batch, 1)) / 1e6),
       .momentum = 0});
}

}  // namespace detail

std::vector<EpochResult> train(FrozenModel& model, const Data& data, const LearnOptions& options) {
  FrozenModel chosen = options.fixed ? detail::with_fixed(model, *options.fixed) : model;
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
      .patience = options.patience,
      .validation = options.validation,
      .on_note = options.on_note};
  detail::TrainingRun run(chosen, data, loop);
  detail::Trainer& trainer = run.begin();
  const auto latest = [&] { return FrozenModel(run.trainee().describe()); };
  trainer.after_batch = options.after_batch;
  if (options.after_epoch) {
    trainer.after_epoch = [&](const EpochResult& epoch) { options.after_epoch(epoch, latest()); };
  }
  std::vector<EpochResult> epochs = trainer.finish();
  model = latest();
  return epochs;
}

}  // namespace tiny
