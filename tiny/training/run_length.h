// Chooses the length of a run if the user has not given one. docs/training.md has the rules.
#pragma once

#include "trainee.h"

namespace tiny::detail {

// True for tables and signals. No fixed number of epochs suits them all: on the small Iris data
// set, five epochs are only 15 steps.
bool trains_until_it_has_learned(const Data& data);

int usual_patience(const Data& data, int batch_size);
int usual_most_epochs(const Data& data, int batch_size);
double usual_validation(const Data& data);

// If there are only a few hundred samples, a validation split takes too many away from training,
// and it is still too small to show when to stop. So if runs are fast, trial runs on folds of the
// training split find the length of the real run.
bool suits_trial_runs(std::span<const LayerSummary> layers, const Data& data);

struct TrialResult {
  int epochs = 0, folds = 0;
};
// The trials work on copies of `trainee`, and call `between_batches` unless it is empty.
TrialResult find_epochs_by_trials(const Trainee& trainee, const Data& data, TrainOptions options,
                                  const std::function<void()>& between_batches);

}  // namespace tiny::detail
