// A frozen model that goes on learning, with no float at all. docs/learning.md is the manual.
#pragma once

#include <optional>

#include "../graph/frozen.h"
#include "../training/train.h"

namespace tiny {

namespace detail {
class LearningGraph;
}

// The layers that keep their weights. Nothing means those that the model holds fixed already.
using FixedLayers = std::optional<std::vector<std::string>>;

// One sample at a time, to the very bits of the C that export_c writes with COptions::learn.
class Learner {
 public:
  // Throws, with the reason, if the model cannot learn.
  explicit Learner(const FrozenModel& model, const FixedLayers& fixed = {});
  Learner(Learner&&) noexcept;
  Learner& operator=(Learner&&) noexcept;
  ~Learner();

  // One step of gradient descent, on codes as run_codes takes them. The first is for a classifier,
  // and returns the class that it gave before the step. The second takes the codes that the model
  // should have given (FrozenModel::output_codes).
  int learn(std::span<const uint8_t> input, int label);
  void learn(std::span<const uint8_t> input, std::span<const uint8_t> target);

  double learning_rate() const;
  void set_learning_rate(double rate);  // it is rounded to millionths

  FrozenModel model() const;  // as it is now, with all that a later Learner needs to go on

 private:
  std::unique_ptr<detail::LearningGraph> graph_;
  uint32_t rate_;
};

// What is not explained here is as in TrainOptions.
struct LearnOptions {
  int epochs = TrainOptions::automatic;
  int batch_size = 1;
  std::optional<double> learning_rate =
      {};  // of plain gradient descent; unless given, one that suits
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
  std::function<void(const std::string&)> on_note = {};
};

// The whole loop. It replaces `model`; copies that were made of it stay as they are.
std::vector<EpochResult> train(FrozenModel& model, const Data& data,
                               const LearnOptions& options = {});

// A sentence each, with the remedy, if many weights, activations or targets on this data lie at or
// beyond the ends of their grids.
std::vector<std::string> find_outgrown_grids(const FrozenModel& model, const Dataset& data);

struct RoomOptions {
  double room = 3;  // the grids are so many times as wide as the network needs at the start
  ScalingRule scaling = ScalingRule::automatic;
};

// Freezes a network, fresh or not, so that it can learn this data: its grids can never change
// again, so they leave room to grow.
FrozenModel freeze_for_learning(const Network& network, const Data& data,
                                const RoomOptions& options = {});

}  // namespace tiny
