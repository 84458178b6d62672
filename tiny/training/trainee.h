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
  // Throws Divergence if an update was NaN or infinite. The next step would notice that too, but a
  // checkpoint may be written before it.
  virtual void check_finite(const Optimizer&) {}
  virtual void end_epoch() {}
  // Scores the model. It also adds the mean loss to `mean_loss`, unless that is null.
  virtual Evaluation score(const Dataset& data, double* mean_loss) = 0;

  virtual ModelDescription describe() const = 0;
  virtual void restore(const ModelDescription& model) = 0;
  // A copy for a trial run on a part of the data. Both arguments must outlive it.
  virtual std::unique_ptr<Trainee> copy_for(const Data& data,
                                            const TrainOptions& options) const = 0;
};

// For TrainingRun. The network takes the data's recipe, and the scaling of a run that it resumes.
std::unique_ptr<Trainee> make_trainee(Network& network, const Data& data,
                                      const TrainOptions& options, Team& team,
                                      const ModelDescription* resumed);
uint64_t seed_of(const Network& network);

}  // namespace tiny::detail
