#include "frozen_trainee.h"

#include "../model/model_options.h"
#include "../training/adopt.h"
#include "../training/names.h"
#include "../training/ranges.h"
#include "learning_graph.h"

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
  if (options.clip > 0) refuse("gradient clipping");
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

// A frozen model in the loop of `train`. Only the step itself is in integers. The samples, the
// learning rate and the reported loss are floats, which this class converts.
class FrozenTrainee final : public Trainee {
 public:
  FrozenTrainee(const FrozenModel& model, const Data& data)
      : learning_(model), objective_(model), data_(data) {}

  const ModelInfo& info() const override { return learning_->start.info(); }

  double learn(const Batch& batch, Optimizer& optimizer) override {
    const FrozenModel& start = learning_->start;  // its grids turn the samples into codes
    std::vector<uint8_t> targets;
    if (info().task != Task::classify) {
      targets = start.output_codes(targets_of(batch, info().task), batch.images);
    }
    learning_->step(batch.images.dims().n, start.input_codes(batch.images).data(),
                    {batch.labels, targets.data()}, in_millionths(optimizer.learning_rate()));
    return objective_.loss(start.output_values(learning_->output(), batch.images), batch).value;
  }

  Evaluation score(const Dataset& data, double* mean_loss) override {
    const FrozenModel model(describe());
    return evaluate_watching(model, data, samples_at_once(model.layers()),
                             objective_.averaging_into(mean_loss, data.size()));
  }

  void end_epoch() override {
    if (info().task != Task::reconstruct) return;
    anomaly_threshold_ = threshold_for(FrozenModel(describe()), data_);
  }

  ModelDescription describe() const override {
    ModelDescription model = learning_->describe();
    if (anomaly_threshold_) model.recipe.anomaly_threshold = anomaly_threshold_;
    return model;
  }

  void restore(const ModelDescription& model) override {
    anomaly_threshold_.reset();
    objective_ = Objective(learning_.emplace(FrozenModel(model)).start);
  }

  std::unique_ptr<Trainee> copy_for(const Data& data, const TrainOptions&) const override {
    return std::make_unique<FrozenTrainee>(FrozenModel(describe()), data);
  }

 private:
  std::optional<LearningGraph> learning_;
  Objective objective_;
  const Data& data_;
  std::optional<float> anomaly_threshold_;
};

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
  return std::make_unique<FrozenTrainee>(FrozenModel(description), data);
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
