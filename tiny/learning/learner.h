// Trains a frozen model further, using only integers. docs/learning.md is the manual.
#pragma once

#include <optional>

#include "../graph/frozen.h"
#include "../training/train.h"

namespace tiny {

namespace detail {
class LearningGraph;
}

// The names of the layers that keep their weights. With std::nullopt, the model's own list of fixed
// layers is used.
using FixedLayers = std::optional<std::vector<std::string>>;

// Trains a frozen model on one sample at a time. The result is the same, bit for bit, as that of
// the C code that export_c writes with COptions::learn.
class Learner {
 public:
  // Throws, with the reason, if the model cannot learn.
  explicit Learner(const FrozenModel& model, const FixedLayers& fixed = {});
  Learner(Learner&&) noexcept;
  Learner& operator=(Learner&&) noexcept;
  ~Learner();

  // Takes one step of gradient descent. `input` holds codes, as for run_codes. The first form is
  // for a classifier, and returns the class that the model predicted before the step. The second
  // form takes the codes that the model should give; FrozenModel::output_codes makes them.
  int learn(std::span<const uint8_t> input, int label);
  void learn(std::span<const uint8_t> input, std::span<const uint8_t> target);

  double learning_rate() const;
  void set_learning_rate(double rate);  // it is rounded to millionths

  // Returns the model as it is now. A new Learner can continue from that model.
  FrozenModel model() const;

 private:
  std::unique_ptr<detail::LearningGraph> graph_;
  uint32_t rate_;
};

// The options for training a frozen model. Those without a comment are the same as in TrainOptions.
struct LearnOptions {
  int epochs = TrainOptions::automatic;
  int batch_size = 1;
  // The rate of plain gradient descent. By default, one is chosen for the model and the batch size.
  std::optional<double> learning_rate = {};
  Schedule schedule = {};
  Augmentation augmentation = {};
  uint64_t seed = TrainOptions::models_seed;
  FixedLayers fixed = {};
  int patience = TrainOptions::automatic;
  std::string checkpoint = {};
  bool resume = false;
  std::function<void(const BatchResult&)> after_batch = {};
  std::function<void(const EpochResult&, const FrozenModel&)> after_epoch = {};
  std::function<bool()> should_stop = {};
  std::optional<double> validation = {};
  std::function<void(const Message&)> on_note = {};
};

// The whole training loop, in integers. It assigns the trained model to `model`. Earlier copies of
// the model do not change.
std::vector<EpochResult> train(FrozenModel& model, const Data& data,
                               const LearnOptions& options = {});

// Checks whether many weights, activations or targets reach the ends of their grids on this data.
// Returns a sentence for each such problem, which also says what to do.
std::vector<Message> find_outgrown_grids(const FrozenModel& model, const Dataset& data);

struct RoomOptions {
  double room = 3;  // the grids are this many times as wide as the network needs at the start
  ScalingRule scaling = ScalingRule::automatic;
};

// Freezes a trained or untrained network so that it can learn this data in integers. The grids of a
// frozen model never change, so they are made wide enough for the values to grow.
FrozenModel freeze_for_learning(const Network& network, const Data& data,
                                const RoomOptions& options = {});

}  // namespace tiny
