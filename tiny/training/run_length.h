// How long a run is, where its user has not said. docs/training.md has the rules.
#pragma once

#include "trainee.h"

namespace tiny::detail {

// True for tables and signals, where no fixed number of epochs is right: five are 15 steps on Iris.
bool trains_until_it_has_learned(const Data& data);

int usual_patience(const Data& data, int batch_size);
int usual_most_epochs(const Data& data, int batch_size);
double usual_validation(const Data& data);

// A share of a few hundred samples is missed in training, and is too few to tell when to stop. So
// where runs are short, trial runs on folds of the training split find the length of the real one.
bool suits_trial_runs(std::span<const LayerSummary> layers, const Data& data);

struct TrialResult {
  int epochs = 0, folds = 0;
};
// The trials work on copies of `trainee`, and call `between_batches` unless it is empty.
TrialResult find_epochs_by_trials(const Trainee& trainee, const Data& data, TrainOptions options,
                                  const std::function<void()>& between_batches);

}  // namespace tiny::detail
