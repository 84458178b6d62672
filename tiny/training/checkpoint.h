#pragma once

#include "../files/guard.h"
#include "../files/model_file.h"
#include "trainee.h"

namespace tiny::detail {

// Everything that a run carries from one batch to the next, apart from the model. No random state
// is needed, because each batch derives its random numbers from the seed.
struct RunState {
  Optimizer optimizer;
  int epochs_done = 0;
  int batches_done = 0;  // in the current epoch
  double loss_sum = 0;   // the sum of the loss over the samples of those batches

  // With patience: the model of the lowest validation loss so far.
  struct Best {
    ModelDescription model;
    int epoch = 0;
    double loss = 0;
  };
  std::optional<Best> best = {};
};

// A model file that also holds the state and the settings of the run that trains the model. If the
// run keeps a best model, the file's model is that best one, and the latest weights are in the
// state.
//
// Stopping a run must not destroy an earlier, finished model. So if the file exists already, the
// run writes its checkpoints "aside", to NAME.unfinished.tiny. Only the last checkpoint replaces
// the file.
class Checkpoint {
 public:
  Checkpoint() = default;  // does nothing, like a Checkpoint with an empty path
  // Locks the file for this run, and reads it if the run is to be resumed. In a team, only the
  // first member uses the file.
  Checkpoint(const TrainOptions& options, const Data& data, Team& team);

  // The model and the numeric settings that the run resumes from. A new run has none.
  const ModelDescription* model() const { return number("epochs_done") ? &found_->model : nullptr; }
  std::optional<int64_t> number(const char* setting) const;
  int epochs_begun() const;

  // Gives `trainee` and `run` the state of the file, if there is one to resume from. Throws if it
  // comes from a different run.
  void begin(Trainee& trainee, RunState& run, const Data& data, const TrainOptions& options);
  void save(const Trainee& trainee, const RunState& run, bool is_finished);

  bool is_aside() const { return is_aside_; }  // whether the latest checkpoint was written aside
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

// A checksum of the checkpoint's name, the run's settings and its layers. A resumed run has the
// same checksum.
uint32_t fingerprint_of_run(const Trainee& trainee, const Data& data, const TrainOptions& options);

// optimizer_file.cpp: an optimizer as a part of a model file's training state.

// The optimizer's running means and step counts. Its arrays have names such as
// "first/conv1.weight".
void write_optimizer_state(const Optimizer& optimizer, TrainingState& state);
void read_optimizer_state(const TrainingState& state, Optimizer& optimizer);

// These keep the arrays of several owners in one table. Each name starts with its owner's prefix.
void add_arrays(Arrays& all, const std::string& prefix, const Arrays& some);
Arrays arrays_under(const Arrays& all, std::string_view prefix);

}  // namespace tiny::detail
