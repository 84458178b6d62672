// The whole training loop in one call. examples/mnist.cpp shows how to write such a loop yourself.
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
  automatic,  // cross-entropy for classes and text, the mean squared error for the others
  cross_entropy,
  mean_squared_error,
  mean_absolute_error,
  binary_cross_entropy,
};

// A loss function of your own. It gets the output in the user's units, as Network::forward returns
// it.
using CustomLoss = std::function<Loss(const Tensor& output, const Batch& batch)>;

// Says which values get a scaling, if the network has none yet. The scaling is learned from the
// training split.
enum class ScalingRule {
  automatic,  // measurements and real-valued targets, but only if the network is untrained
  standard,   // pixels too, and even if the network is already trained
  none,
};

// What TrainOptions::after_batch is told. Epochs and batches are counted from 1.
struct BatchResult {
  int epoch = 0, batch = 0;
  int batches = 0;       // the number of batches in an epoch
  double loss = 0;       // of this batch
  double mean_loss = 0;  // of the epoch so far
  double learning_rate = 0;
};

// The result of one epoch. If the data has no test split or no validation split, that split's
// Evaluation has 0 samples.
struct EpochResult {
  int epoch = 0;
  double loss = 0;  // the mean training loss
  Evaluation test = {};
  double train_seconds = 0;  // the time for shuffling and batches, without scoring and saving
  Evaluation validation = {};
  // The loss on the validation split. A run with patience and no such split uses the training
  // split.
  double validation_loss = 0;
  int best_epoch = 0;  // with patience: the best epoch so far, whose model will be kept
};

struct TrainOptions {
  static constexpr int automatic = INT_MIN;            // `train` chooses the value
  static constexpr uint64_t models_seed = UINT64_MAX;  // the network's own seed is used

  // By default, pictures train for five epochs, or for more in transfer learning. A table or a
  // signal trains until the network has learned it.
  int epochs = automatic;
  int batch_size = 64;
  // The run uses a copy of this optimizer. Its learning rate is the schedule's full rate.
  Optimizer optimizer = Adam();
  Schedule schedule = {};
  LossKind loss = LossKind::automatic;
  Augmentation augmentation = {};
  uint64_t seed = models_seed;  // decides the order of the samples, and their augmentation

  // The path of a model file that also holds the state of the run. It is written after each epoch
  // and when the run is stopped. If the file exists already, it is not changed until the run has
  // finished. Until then, the run writes NAME.unfinished.tiny in the same folder.
  std::string checkpoint = {};
  // Continues from the checkpoint, if that exists. The result is the same as if the run had never
  // been stopped.
  bool resume = false;

  std::function<void(const BatchResult&, const Network&)> after_batch = {};
  std::function<void(const EpochResult&, const Network&)> after_epoch = {};
  std::function<bool()> should_stop = {};  // called after each batch; return true to stop

  ScalingRule scaling = ScalingRule::automatic;
  // Stops when the validation loss has not fallen for this many epochs. The network and the
  // checkpoint then get the weights of the best epoch. With 0, all epochs are run and the last is
  // kept.
  int patience = automatic;
  // How much each class counts in the loss. Only the ratios of these weights matter.
  std::vector<float> class_weights = {};
  CustomLoss custom_loss = {};  // if you set this, do not set `loss` or `class_weights`
  // If false, the weights are rounded to their codes after each step, so small updates are lost.
  // Lesson 8 of the course shows this mistake.
  bool master_weights = true;
  // The fraction of the training samples that is set aside for validation, if the data has no
  // validation split. The default is 0.2 for a run with patience, and otherwise 0.
  std::optional<double> validation = {};
  // If true, class weights are chosen so that each class counts the same in the loss.
  bool balances_classes = false;
  // Called before the first step, with a sentence for each thing that `train` decided for you.
  std::function<void(const Message&)> on_note = {};
  // Trains for this many batches, in place of `epochs`. The last epoch may then be incomplete. By
  // default, a text model trains for 2,000 steps.
  int steps = automatic;
  // If this is over 0, each step clips the gradients to this norm (clip_gradients).
  double clip = 0;
  // If true, only the last layer with weights uses the learning rate as it is. For each parameter
  // of the layers before it, the rate is multiplied by the root mean square of its values.
  bool relative_rates = false;
};

// The options that the command and Python start from. For a text model, they are nanoGPT's recipe
// for a CPU (docs/text.md). For the other tasks, they are the defaults above.
TrainOptions usual_options(Task task);
// The same, unless a trained classifier is to learn new classes of pictures. That is transfer
// learning, which has defaults of its own (docs/training.md).
TrainOptions usual_options(const Network& network, const Data& data);

// Trains the network for its task (ModelInfo::task). Returns a result for each epoch that this call
// finished.
// The network takes over the data's recipe. It also takes over the names of the classes and
// columns, if it has none. If the data has other classes, the network gets a new last layer.
// If a value becomes NaN or infinite, this throws Divergence and does not change the checkpoint.
std::vector<EpochResult> train(Network& network, const Data& data, const TrainOptions& options);
std::vector<EpochResult> train(Network& network, const Data& data);  // with usual_options

// For a training loop of your own: saves the network, and the optimizer with its running means, in
// one model file. Read them back with load_network and load_optimizer. load_optimizer also reads
// the checkpoints of `train`.
void save_with_optimizer(const Network& network, const Optimizer& optimizer,
                         const std::string& path);
Optimizer load_optimizer(const std::string& path);

}  // namespace tiny
