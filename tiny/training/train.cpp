#include "train.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "../../kernels/fail.h"
#include "../data/check.h"
#include "checkpoint.h"
#include "objective.h"

namespace tiny {
namespace detail {
namespace {

// Keeps these random numbers apart from each other, and from the network's if it has the same seed.
constexpr uint64_t shuffling = 1ULL << 40, augmenting = 2ULL << 40;

void check_finite(std::span<const float> values, std::string_view parameter) {
  if (std::all_of(values.begin(), values.end(), [](float x) { return std::isfinite(x); })) return;
  throw Divergence(fmt::format("NaN or infinity in the update of \"{}\"", parameter));
}

// What the first step would not notice, or only by a less helpful error.
void check_run(Network& network, const Data& data, const TrainOptions& options) {
  if (options.epochs < 1) fail("training needs at least 1 epoch, got {}", options.epochs);
  if (network.parameters().empty()) {
    fail("there is nothing to train: the network has no weights, or all are held fixed");
  }
  if (data.train.empty()) fail("the training data has no samples");
  const ModelInfo& info = network.info();
  check_data(data, network.input_shape(), network.output_shape(), info.task);
  if (info.task == Task::classify && !info.classes.empty() && !data.classes.empty() &&
      info.classes != data.classes) {
    fail(
        "the network and the data name their classes differently; load the data with {{.model = "
        "network.info()}}, or clear info().classes");
  }
  if (!info.columns.empty() && !data.columns.empty() && info.columns != data.columns) {
    fail(
        "the network and the data name their columns differently; load the data with {{.model = "
        "network.info()}}, or clear info().columns");
  }
  if (info.task == Task::regress && data.train.targets().dims().sample().pixels() > 1 &&
      (options.augmentation.shift > 0 || options.augmentation.flip)) {
    fail("augmentation would move the inputs but not their targets of {}; train without it",
         to_string(data.train.targets().dims().sample()));
  }
}

class Trainer {
 public:
  Trainer(Network& network, const Data& data, const TrainOptions& options)
      : network_(network),
        data_(data),
        options_(options),
        objective_(network, options.loss),
        checkpoint_(options, data.train),
        run_{options.optimizer} {}

  std::vector<EpochResult> train() try {
    ModelInfo& info = network_.info();
    if (info.task == Task::classify && info.classes.empty()) info.classes = data_.classes;
    if (info.columns.empty()) info.columns = data_.columns;
    if (options_.resume) checkpoint_.restore(network_, run_);
    network_.clear_gradients();
    std::vector<EpochResult> results;
    while (run_.epochs_done < options_.epochs) {
      const auto start = std::chrono::steady_clock::now();
      const bool is_whole = train_epoch();
      const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
      check_updates();
      if (!is_whole) {
        checkpoint_.save(network_, run_);
        break;
      }
      results.push_back(finish_epoch(time.count()));
    }
    return results;
  } catch (const Divergence& error) {
    throw Divergence(fmt::format("training diverged in epoch {}: {}; lower the learning rate",
                                 run_.epochs_done + 1, error.what()));
  }

 private:
  // Returns false if it was asked to stop.
  bool train_epoch() {
    Random random = Random(options_.seed).stream(shuffling).stream(run_.epochs_done);
    const Batches batches = data_.train.batches(options_.batch_size, random, network_.info());
    while (run_.batches_done < batches.size()) {
      const BatchResult result = train_batch(batches);
      if (options_.after_batch) options_.after_batch(result, network_);
      if (options_.should_stop && options_.should_stop()) return false;
    }
    return true;
  }

  BatchResult train_batch(const Batches& batches) {
    const int64_t step = int64_t{run_.epochs_done} * batches.size() + run_.batches_done;
    const double rate = options_.optimizer.learning_rate() *
                        options_.schedule.factor(step, batches.size(), options_.epochs);
    Random random = Random(options_.seed).stream(augmenting).stream(step);
    batches.at(run_.batches_done, batch_);
    augment(batch_.images, options_.augmentation, random);

    network_.forward(batch_.images, Mode::train, output_);
    const Loss& loss = objective_.loss(output_, batch_);
    network_.backward(loss.gradient);
    run_.optimizer.set_learning_rate(rate);
    run_.optimizer.step(network_.parameters());

    run_.loss_sum += loss.value * output_.dims().n;
    ++run_.batches_done;
    const double seen =
        std::min<double>(1.0 * run_.batches_done * options_.batch_size, data_.train.size());
    return {.epoch = run_.epochs_done + 1,
            .batch = run_.batches_done,
            .batches = batches.size(),
            .loss = loss.value,
            .mean_loss = run_.loss_sum / seen,
            .learning_rate = rate};
  }

  EpochResult finish_epoch(double seconds) {
    EpochResult result{.epoch = run_.epochs_done + 1,
                       .loss = run_.loss_sum / data_.train.size(),
                       .train_seconds = seconds};
    if (!data_.test.empty()) result.test = evaluate(network_, data_.test, options_.batch_size);
    ++run_.epochs_done;
    run_.batches_done = 0;
    run_.loss_sum = 0;
    checkpoint_.save(network_, run_);
    if (options_.after_epoch) options_.after_epoch(result, network_);
    return result;
  }

  // A bad update shows in the next forward pass, but a checkpoint must not be written before that.
  void check_updates() {
    for (const Parameter* parameter : network_.parameters()) {
      check_finite(parameter->value, parameter->name);
    }
    const OptimizerState& state = state_of(run_.optimizer);
    for (const Arrays* running : {&state.first, &state.second}) {
      for (const auto& [name, array] : *running) {
        if (const auto* values = std::get_if<std::vector<float>>(&array.values)) {
          check_finite(*values, name);
        }
      }
    }
  }

  Network& network_;
  const Data& data_;
  const TrainOptions& options_;
  Objective objective_;
  Checkpoint checkpoint_;
  RunState run_;
  Batch batch_;    // these two keep their memory
  Tensor output_;  // from one batch to the next
};

}  // namespace
}  // namespace detail

std::vector<EpochResult> train(Network& network, const Data& data, const TrainOptions& options) {
  detail::check_run(network, data, options);
  return detail::Trainer(network, data, options).train();
}

}  // namespace tiny
