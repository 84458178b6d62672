// How well a model does, in more detail than an Evaluation has.
#pragma once

#include "../training/scoring.h"

namespace tiny::detail {

struct ClassScore {
  int samples = 0, answers = 0, right = 0;

  std::optional<double> recall() const;     // the share of its samples that get this class
  std::optional<double> precision() const;  // the share of answers with this class that are right
};

struct Errors {
  double rmse = 0, mae = 0;
  double r2 = 0;  // the share of the targets' variance that the model accounts for
};

struct Mistake {
  int sample = 0;
  float size = 0;  // the probability of the wrong class, or the sample's largest error
  float target = 0, output = 0;  // the two values with that error
};

struct Scores {
  Evaluation evaluation;
  std::vector<ClassScore> classes = {};
  Errors errors = {};                    // in the user's units
  std::vector<Errors> each_target = {};  // for regression of a list of targets
  std::vector<Mistake> mistakes = {};    // the largest first
  // The same errors in the scaled units of the training loss, where all columns count alike.
  Errors scaled = {};
  std::vector<Errors> each_scaled = {};
};

Scores score_in_detail(const RunningModel& model, const Dataset& data, int batch_size);

// The one number by which a task is scored, and its name in JSON: "accuracy", "loss", "mean_iou" or
// "mse".
double score_value(const Evaluation& score, Task task);
std::string score_name(Task task);

// "accuracy 96.67%" or "RMSE 2.92"
std::string score_text(const Evaluation& score, Task task);

// Whether the accuracy fell by more than one percentage point and by more than one sample, or a
// scaled error rose by more than 10%, or the loss on a text rose by more than 0.1, or the mean IoU
// fell by more than 0.01.
bool has_fallen(const Scores& before, const Scores& after);

}  // namespace tiny::detail
