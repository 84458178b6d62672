// The whole training loop in one call. examples/mnist.cpp writes its core out by hand.
#pragma once

#include <climits>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "../graph/network.h"
#include "augment.h"
#include "dataset.h"
#include "evaluate.h"
#include "loss.h"
#include "optimizer.h"
#include "schedule.h"

namespace tiny {

enum class LossKind {
  automatic,  // cross-entropy for the task `classify`, the mean squared error for the others
  cross_entropy,
  mean_squared_error,
  mean_absolute_error,
  binary_cross_entropy,
};

// The output is in the user's units, as Network::forward gives it.
using CustomLoss = std::function<Loss(const Tensor& output, const Batch& batch)>;

// Whether a network that has no scaling yet gets one, from the training split.
enum class ScalingRule {
  automatic,  // measurements and real-valued targets, unless the network has learned already
  standard,   // pixels too, and also for a network that has learned
  none,
};

// Epochs and batches count from 1.
struct BatchResult {
  int epoch = 0, batch = 0;
  int batches = 0;       // in an epoch
  double loss = 0;       // of this batch
  double mean_loss = 0;  // of the epoch so far
  double learning_rate = 0;
};

struct EpochResult {
  int epoch = 0;
  double loss = 0;
  Evaluation test = {};        // of 0 samples where the data has no test split
  double train_seconds = 0;    // shuffling and batches, without scoring and saving
  Evaluation validation = {};  // of 0 samples where the data has no validation split
  double validation_loss = 0;  // or, with `patience` and no such split, that of the training split
  int best_epoch = 0;          // with `patience`: the one that is kept, so far
};

struct TrainOptions {
  static constexpr int automatic = INT_MIN;
  static constexpr uint64_t models_seed = UINT64_MAX;

  // Five for pictures. A table or a signal is trained until the network has learned it.
  int epochs = automatic;
  int batch_size = 64;
  Optimizer optimizer = Adam();  // the run works on a copy; its rate is the schedule's full rate
  Schedule schedule = {};
  LossKind loss = LossKind::automatic;
  Augmentation augmentation = {};
  uint64_t seed = models_seed;  // decides the order of the samples, and their augmentation

  // A model file, written after each epoch and on stopping, that also holds the run's state. If
  // the file exists already, it is kept until the run has finished. Until then the run writes
  // NAME.unfinished.tiny beside it.
  std::string checkpoint = {};
  // Goes on from the checkpoint if it exists, and ends as if the run had never been stopped.
  bool resume = false;

  std::function<void(const BatchResult&, const Network&)> after_batch = {};
  std::function<void(const EpochResult&, const Network&)> after_epoch = {};
  std::function<bool()> should_stop = {};  // asked after each batch

  ScalingRule scaling = ScalingRule::automatic;
  // Stops once the validation loss has not fallen for so many epochs, and leaves the network and
  // the checkpoint as they were at its lowest. With 0, all epochs are run and the last is kept.
  int patience = automatic;
  std::vector<float> class_weights = {};  // one for each class; only their ratios matter
  CustomLoss custom_loss = {};
  // False is the mistake of lesson 8: after each step, weights keep only their codes' values.
  bool master_weights = true;
  // The share of the training samples to validate on, where the data has no such split. Unless it
  // is given, it is 0.2 for a run with patience, and otherwise 0.
  std::optional<double> validation = {};
  bool balances_classes = false;  // chooses class weights with which each class counts the same
  // Is told, before the first step, what was decided for you.
  std::function<void(const std::string&)> on_note = {};
};

// Trains for the network's task (ModelInfo::task), and returns the epochs that this call finished.
// The network takes the data's recipe, and its names where it has none. If the data has other
// classes than the network, the network gets a new last layer.
// Throws Divergence, and leaves the checkpoint alone, once a value is NaN or infinite.
std::vector<EpochResult> train(Network& network, const Data& data,
                               const TrainOptions& options = {});

// For a loop of your own: a model file that also holds the optimizer, with its running means.
// load_network gives the network back. load_optimizer also reads the checkpoints of `train`.
void save_with_optimizer(const Network& network, const Optimizer& optimizer,
                         const std::string& path);
Optimizer load_optimizer(const std::string& path);

}  // namespace tiny
