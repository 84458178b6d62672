#include "trainer.h"

#include "../../kernels/base/fail.h"
#include "segmenting.h"
#include "text_windows.h"
#include "together.h"
#include "vary_sounds.h"

namespace tiny::detail {
namespace {

// These give shuffling and augmentation their own streams of random numbers, which also differ from
// the network's if it has the same seed.
constexpr uint64_t shuffling = 1ULL << 40, augmenting = 2ULL << 40;

}  // namespace

Trainer::Trainer(Trainee& trainee, const Data& data, const TrainOptions& options,
                 Checkpoint& checkpoint)
    : trainee_(trainee),
      data_(data),
      options_(options),
      checkpoint_(checkpoint),
      run_{options.optimizer} {
  check_same_run(trainee, data, options);
  checkpoint_.begin(trainee_, run_, data, options);
  if (is_over() && checkpoint_.is_aside()) checkpoint_.save(trainee_, run_, true);
}

bool Trainer::is_over() const {
  return run_.epochs_done >= options_.epochs ||
         (run_.best && run_.epochs_done - run_.best->epoch >= options_.patience);
}

bool Trainer::step() try {
  if (!is_over() && advance() && !is_over()) return true;
  if (run_.best) trainee_.restore(run_.best->model);
  return false;
} catch (const Divergence& error) {
  throw Divergence(fmt::format("training diverged in epoch {}: {}; lower the learning rate",
                               run_.epochs_done + 1, error.what()));
}

const std::vector<EpochResult>& Trainer::finish() {
  while (step()) {
  }
  return epochs_;
}

// If the run's length is given in steps, its last epoch has only the steps that are left.
int Trainer::batches_in_epoch() const {
  const int whole = batches_->size();
  if (options_.steps <= 0) return whole;
  return static_cast<int>(
      std::min<int64_t>(whole, options_.steps - int64_t{run_.epochs_done} * whole));
}

double Trainer::samples_seen() const {
  return std::min<double>(1.0 * run_.batches_done * options_.batch_size, data_.train.size());
}

void Trainer::begin_epoch() {
  Random random = Random(options_.seed).stream(shuffling).stream(run_.epochs_done);
  const bool is_text = trainee_.info().task == Task::generate;
  // Each epoch cuts a text at other places. Otherwise a token would always have the same context.
  if (is_text) text_ = shifted_windows(data_.train, random.below(data_.train.shape().width));
  const Dataset& samples = is_text ? text_ : data_.train;
  batches_.emplace(samples.batches(options_.batch_size, random, trainee_.info()));
}

// Returns false if it was asked to stop.
bool Trainer::advance() {
  const auto start = std::chrono::steady_clock::now();
  if (!batches_) begin_epoch();
  if (run_.batches_done < batches_in_epoch()) {  // a resumed run may have no batch left
    const BatchResult result = train_batch();
    seconds_ += std::chrono::steady_clock::now() - start;
    if (after_batch) after_batch(result);
    if (options_.should_stop && options_.should_stop()) {
      trainee_.check_finite(run_.optimizer);
      checkpoint_.save(trainee_, run_, false);
      return false;
    }
  }
  if (run_.batches_done >= batches_in_epoch()) finish_epoch();
  return true;
}

BatchResult Trainer::train_batch() {
  const Batches& batches = *batches_;
  const int64_t step = int64_t{run_.epochs_done} * batches.size() + run_.batches_done;
  const double rate =
      options_.optimizer.learning_rate() *
      options_.schedule.factor(step, batches.size(), options_.epochs, options_.steps);
  Random random = Random(options_.seed).stream(augmenting).stream(step);
  batches.at(run_.batches_done, batch_);
  const ModelInfo& info = trainee_.info();
  if (info.task == Task::segment) {
    augment_with_masks(batch_, options_.augmentation, random);
  } else {
    augment(batch_.images, options_.augmentation, random);
  }
  if (info.recipe.sound && info.task == Task::classify && options_.augmentation.varies_sound) {
    vary_sounds(batch_.images, *info.recipe.sound, random);
  }

  run_.optimizer.set_learning_rate(rate);
  const double loss = trainee_.learn(batch_, run_.optimizer);

  run_.loss_sum += loss * batch_.images.dims().n;
  ++run_.batches_done;
  return {.epoch = run_.epochs_done + 1,
          .batch = run_.batches_done,
          .batches = batches_in_epoch(),
          .loss = loss,
          .mean_loss = run_.loss_sum / samples_seen(),
          .learning_rate = rate};
}

void Trainer::finish_epoch() {
  trainee_.check_finite(run_.optimizer);
  EpochResult result{.epoch = run_.epochs_done + 1,
                     .loss = run_.loss_sum / samples_seen(),
                     .train_seconds = seconds_.count()};
  trainee_.end_epoch();
  validate(result);
  if (!data_.test.empty()) result.test = trainee_.score(data_.test, nullptr);
  ++run_.epochs_done;
  run_.batches_done = 0;
  run_.loss_sum = 0;
  batches_.reset();
  seconds_ = {};
  checkpoint_.save(trainee_, run_, is_over());
  if (after_epoch) after_epoch(result);
  epochs_.push_back(std::move(result));
}

void Trainer::validate(EpochResult& result) {
  if (data_.validation.empty() && options_.patience == 0) return;
  const Dataset& split = data_.validation.empty() ? data_.train : data_.validation;
  const Evaluation score = trainee_.score(split, &result.validation_loss);
  if (!data_.validation.empty()) result.validation = score;
  if (options_.patience == 0) return;
  if (!run_.best || is_gain(run_.best->loss, result.validation_loss, trainee_.info().task)) {
    run_.best = {trainee_.describe(), result.epoch, result.validation_loss};
  }
  result.best_epoch = run_.best->epoch;
}

}  // namespace tiny::detail
