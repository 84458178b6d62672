#pragma once

#include "../../kernels/runtime/team.h"
#include "objective.h"

namespace tiny::detail {

// What a run trains: a Network, or a frozen model (tiny/learning).
class Trainee {
 public:
  Trainee() = default;
  Trainee(const Trainee&) = delete;
  virtual ~Trainee() = default;

  virtual const ModelInfo& info() const = 0;
  virtual const Network* network() const { return nullptr; }
  // The processes that train it together. They share the work of `learn` and `score`.
  virtual Team& team() const { return Team::alone(); }

  // Takes one training step at the optimizer's rate. Returns the batch's loss before the step.
  virtual double learn(const Batch& batch, Optimizer& optimizer) = 0;
  virtual void check_finite() {}  // throws Divergence
  virtual void end_epoch() {}
  // Scores the model. It also adds the mean loss to `mean_loss`, unless that is null.
  virtual Evaluation score(const Dataset& data, double* mean_loss) = 0;

  virtual ModelDescription describe() const = 0;
  virtual void restore(const ModelDescription& model) = 0;
  // A copy for a trial run on a part of the data. Both arguments must outlive it.
  virtual std::unique_ptr<Trainee> copy_for(const Data& data,
                                            const TrainOptions& options) const = 0;
};

class NetworkTrainee final : public Trainee {
 public:
  // All four arguments must outlive this object.
  NetworkTrainee(Network& network, const Data& data, const TrainOptions& options,
                 Team& team = Team::alone());

  const ModelInfo& info() const override { return network_.info(); }
  const Network* network() const override { return &network_; }
  Team& team() const override { return team_; }
  double learn(const Batch& batch, Optimizer& optimizer) override;
  void check_finite() override;
  void end_epoch() override;
  Evaluation score(const Dataset& data, double* mean_loss) override;
  ModelDescription describe() const override { return network_.describe(); }
  void restore(const ModelDescription& model) override { network_ = Network(model); }
  std::unique_ptr<Trainee> copy_for(const Data& data, const TrainOptions& options) const override;

  // Whether this run learned the network's scaling, and the input scaling that it had before.
  bool learned_scaling = false;
  Scaling given_input;

 private:
  bool needs_covering_ranges() const;

  std::unique_ptr<Network> own_network_;  // set only by copy_for
  Network& network_;
  const Data& data_;
  const TrainOptions& options_;
  Team& team_;
  Objective objective_;
  Dataset to_cover_;  // the samples on which the ranges are measured after each epoch
  Tensor output_;     // it keeps its memory from one batch to the next
};

// For TrainingRun. The network takes the data's recipe, and the scaling of a run that it resumes.
std::unique_ptr<Trainee> make_trainee(Network& network, const Data& data,
                                      const TrainOptions& options, Team& team,
                                      const ModelDescription* resumed);
uint64_t seed_of(const Network& network);

// Throws Divergence, with the parameter's name, if a value is NaN or infinite.
void check_update(std::span<const float> values, std::string_view parameter);

}  // namespace tiny::detail
