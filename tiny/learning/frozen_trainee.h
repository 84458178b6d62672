#pragma once

#include "../training/start.h"
#include "learner.h"
#include "learning_graph.h"

namespace tiny::detail {

// A frozen model in the loop of `train`. What lies around a step still has floats: the samples
// until they are codes, the schedule until the rate is millionths, and the loss that is reported.
class FrozenTrainee final : public Trainee {
 public:
  FrozenTrainee(FrozenModel model, const Dataset& train);

  const ModelInfo& info() const override { return learning_->start.info(); }
  double learn(const Batch& batch, Optimizer& optimizer) override;
  Evaluation score(const Dataset& data, double* mean_loss) override;
  void end_epoch() override;
  ModelDescription describe() const override;
  void restore(const ModelDescription& model) override;
  std::unique_ptr<Trainee> copy_for(const Data& data, const TrainOptions&) const override {
    return std::make_unique<FrozenTrainee>(FrozenModel(describe()), data.train);
  }

 private:
  std::optional<LearningGraph> learning_;
  FrozenModel first_;  // which the objective refers to
  Objective objective_;
  const Dataset& train_;
  std::optional<float> anomaly_threshold_;
};

// The optimizer that integer learning is: at this rate, or else at the one that suits the model.
Optimizer plain_descent(const FrozenModel& model, int batch, std::optional<double> rate);

}  // namespace tiny::detail
