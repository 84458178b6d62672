#pragma once

#include "../training/start.h"
#include "learner.h"
#include "learning_graph.h"

namespace tiny::detail {

// A frozen model in the loop of `train`. What lies around a step still has floats: the samples
// until they are codes, the schedule until the rate is millionths, and the loss that is reported.
class FrozenTrainee final : public Trainee {
 public:
  explicit FrozenTrainee(FrozenModel model);

  const ModelInfo& info() const override { return learning_->start.info(); }
  double learn(const Batch& batch, Optimizer& optimizer) override;
  Evaluation score(const Dataset& data, double* mean_loss) override;
  ModelDescription describe() const override { return learning_->describe(); }
  void restore(const ModelDescription& model) override;
  std::unique_ptr<Trainee> copy_for(const Data&, const TrainOptions&) const override {
    return std::make_unique<FrozenTrainee>(FrozenModel(describe()));
  }

 private:
  std::optional<LearningGraph> learning_;
  FrozenModel first_;  // which the objective refers to
  Objective objective_;
};

// The optimizer that integer learning is: at this rate, or else at the one that suits the model.
Optimizer plain_descent(const FrozenModel& model, int batch, std::optional<double> rate);

}  // namespace tiny::detail
