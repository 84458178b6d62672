// The whole training loop in one call. examples/mnist.cpp writes its core out by hand.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "../data/dataset.h"
#include "../network.h"
#include "augment.h"
#include "evaluate.h"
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
  Evaluation test = {};      // of 0 samples where the data has no test split
  double train_seconds = 0;  // shuffling and batches, without scoring and saving
};

struct TrainOptions {
  int epochs = 5;
  int batch_size = 64;
  Optimizer optimizer = Adam();  // the run works on a copy; its rate is the schedule's full rate
  Schedule schedule = {};
  LossKind loss = LossKind::automatic;
  Augmentation augmentation = {};
  uint64_t seed = 1;  // decides the order of the samples, and their augmentation

  // A model file, written after each epoch and on stopping, that also holds the run's state.
  std::string checkpoint = {};
  // Goes on from the checkpoint if it exists, and ends as if the run had never been stopped.
  bool resume = false;

  std::function<void(const BatchResult&, const Network&)> after_batch = {};
  std::function<void(const EpochResult&, const Network&)> after_epoch = {};
  std::function<bool()> should_stop = {};  // asked after each batch
};

// Trains for the network's task (ModelInfo::task), and returns the epochs that this call finished.
// A classifier without class names takes the data's.
// Throws Divergence, and leaves the checkpoint alone, once a value is NaN or infinite.
std::vector<EpochResult> train(Network& network, const Data& data,
                               const TrainOptions& options = {});

}  // namespace tiny
