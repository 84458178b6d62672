#include "train.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "../../kernels/fail.h"
#include "batches.h"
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

class Trainer {
 public:
  Trainer(Network& network, const Data& data, const TrainOptions& options)
      : network_(network),
        data_(data),
        options_(options),
        objective_(network, options.loss),
        order_(data.train.size(), options.batch_size),
        checkpoint_(options, data.train),
        run_{options.optimizer} {}

  std::vector<EpochResult> train() try {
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
    order_.shuffle(Random(options_.seed).stream(shuffling).stream(run_.epochs_done));
    while (run_.batches_done < order_.batches()) {
      const BatchResult result = train_batch();
      if (options_.after_batch) options_.after_batch(result, network_);
      if (options_.should_stop && options_.should_stop()) return false;
    }
    return true;
  }

  BatchResult train_batch() {
    const int64_t step = int64_t{run_.epochs_done} * order_.batches() + run_.batches_done;
    const double rate = options_.optimizer.learning_rate() *
                        options_.schedule.factor(step, order_.batches(), options_.epochs);
    Random random = Random(options_.seed).stream(augmenting).stream(step);
    data_.train.gather(order_.batch(run_.batches_done), batch_, network_.info().pixel_divisor);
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
            .batches = order_.batches(),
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
    for (const Arrays* running : {&run_.optimizer.state().first, &run_.optimizer.state().second}) {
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
  SampleOrder order_;
  Checkpoint checkpoint_;
  RunState run_;
  Batch batch_;    // these two keep their memory
  Tensor output_;  // from one batch to the next
};

}  // namespace
}  // namespace detail

std::vector<EpochResult> train(Network& network, const Data& data, const TrainOptions& options) {
  if (options.epochs < 1) detail::fail("training needs at least 1 epoch, got {}", options.epochs);
  if (network.parameters().empty()) {
    detail::fail("there is nothing to train: the network has no weights, or all are held fixed");
  }
  for (const Dataset* split : {&data.train, &data.test}) {
    if (split == &data.test && split->empty()) continue;
    detail::check_data(*split, network.info().task, network.input_shape(), network.output_shape());
  }
  return detail::Trainer(network, data, options).train();
}

}  // namespace tiny
