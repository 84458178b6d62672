#pragma once

#include "../files/model_file.h"
#include "trainee.h"

namespace tiny::detail {

// All that a run carries from one batch to the next, apart from the model. Random numbers need no
// place here: each batch derives its own from the seed.
struct RunState {
  Optimizer optimizer;
  int epochs_done = 0;
  int batches_done = 0;  // of the epoch under way
  double loss_sum = 0;   // over their samples

  // With patience: the model of the lowest validation loss so far.
  struct Best {
    ModelDescription model;
    int epoch = 0;
    double loss = 0;
  };
  std::optional<Best> best = {};
};

// A model file that also holds the state of the run that is training it, and the run's settings.
// If the run keeps a best model, that is the file's model, and the state has the latest weights.
class Checkpoint {
 public:
  // With an empty path it does nothing. Of a team, only the first member touches the file.
  Checkpoint(const TrainOptions& options, const Data& data);

  void save(const Trainee& trainee, const RunState& run) const;
  // Replaces both with those in the file, if it exists. Throws if it comes from a different run.
  void restore(Trainee& trainee, RunState& run) const;

 private:
  std::string path_;
  Options settings_;
  int epochs_, batches_;
};

// A checksum of the checkpoint's name, the run's settings and its layers. Resuming keeps it.
uint32_t fingerprint_of_run(const Trainee& trainee, const Data& data, const TrainOptions& options);

// optimizer_file.cpp: an optimizer as a part of a model file's training state.

// What it remembers between steps. Its arrays have names such as "first/conv1.weight".
void write_optimizer_state(const Optimizer& optimizer, TrainingState& state);
void read_optimizer_state(const TrainingState& state, Optimizer& optimizer);

// The arrays of several owners in one table, each under its owner's prefix.
void add_arrays(Arrays& all, const std::string& prefix, const Arrays& some);
Arrays arrays_under(const Arrays& all, std::string_view prefix);

}  // namespace tiny::detail
