#pragma once

#include "../files/guard.h"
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
//
// A finished model must not be lost to a run that is stopped. So if the file exists, the run writes
// its checkpoints aside, and replaces the file only with the last one.
class Checkpoint {
 public:
  Checkpoint() = default;  // does nothing, and nor does one with an empty path
  // Reserves the file for this run, and reads it if the run is to be resumed. Of a team, only the
  // first member touches the file.
  Checkpoint(const TrainOptions& options, const Data& data, Team& team);

  // What the run resumes from. These give nothing for a new run.
  const ModelDescription* model() const { return number("epochs_done") ? &found_->model : nullptr; }
  std::optional<int64_t> number(const char* setting) const;
  int epochs_begun() const;

  // Gives `trainee` and `run` the state of the file, if there is one to resume from. Throws if it
  // comes from a different run.
  void begin(Trainee& trainee, RunState& run, const Data& data, const TrainOptions& options);
  void save(const Trainee& trainee, const RunState& run, bool is_finished);

  bool is_aside() const { return is_aside_; }  // whether the latest checkpoint is
  std::string latest_path() const { return is_aside_ ? aside_path(path_) : path_; }

  static std::string aside_path(const std::string& path);  // "a.unfinished.tiny" for "a.tiny"
  static std::string path_to_resume(const std::string& path);

 private:
  void restore(const ModelFile& file, Trainee& trainee, RunState& run, int batches) const;

  std::string path_;
  std::optional<OutputLock> lock_;
  std::optional<ModelFile> found_;
  Options settings_;
  int epochs_ = 0;
  bool keeps_old_file_ = false, is_aside_ = false;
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
