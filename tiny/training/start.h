// The one way to start a run. `tiny::train`, the command, Python and the lab all use it, so they
// make the same choices and write the same model.
#pragma once

#include "check.h"
#include "fitting.h"
#include "trainer.h"

namespace tiny::detail {

// The overloads of fitting.h and trainee.h for a frozen model. Their code is in tiny/learning. The
// trainee works on a copy of the model, and refuses the options that work only for a Network.
void fit_to_data(FrozenModel& model, const Data& data, std::vector<Message>& notes);
std::unique_ptr<Trainee> make_trainee(const FrozenModel& model, const Data& data,
                                      const TrainOptions& options, Team& team,
                                      const ModelDescription* resumed);
inline uint64_t seed_of(const FrozenModel&) { return 1; }

class TrainingRun {
 public:
  // Adapts the model and the data to each other, checks them, and chooses the options that are
  // `automatic`. `model` is a Network, which is then trained in place, or a FrozenModel. The model,
  // the data and the team must outlive the run.
  template <class Model>
  TrainingRun(Model& model, const Data& data, TrainOptions options, Team& team = Team::alone())
      : data_(&data), options_(std::move(options)), checkpoint_(options_, data, team) {
    follow_checkpoints_classes(model);
    check_text_suits_task(model.info().task, data);
    fit_data(model.input_shape(), answer_shape(model).size(), model.info().recipe);
    fit_model(model);
    task_ = model.info().task;
    check_run(model, *data_, options_);
    settle_options(model.layers(), answer_shape(model).size(), seed_of(model));
    const Preparation before = model.info().prepare;
    trainee_ = make_trainee(model, *data_, options_, team, checkpoint_.model());
    note_preparation(before);
  }

  // Finds the number of epochs, and resumes from the checkpoint if that is asked for. Finding the
  // epochs may take trial runs, which call `between_batches`.
  Trainer& begin(const std::function<void()>& between_batches = {});

  Trainee& trainee() const { return *trainee_; }
  const Data& data() const { return *data_; }
  const TrainOptions& options() const { return options_; }
  const Checkpoint& checkpoint() const { return checkpoint_; }

  bool chose_epochs() const { return chose_epochs_; }  // whether the data decided the run's length
  const std::vector<Message>& notes() const { return notes_; }  // what was decided

 private:
  void follow_checkpoints_classes(Network& network);
  void follow_checkpoints_classes(const FrozenModel& model);
  bool numbers_classes_for_checkpoint(int outputs);
  void fit_data(Shape input, int outputs, const Recipe& recipe);
  void fit_model(Network& network);
  void fit_model(FrozenModel& model);
  void settle_options(std::span<const LayerSummary> layers, int outputs, uint64_t models_seed);
  void note_preparation(Preparation before);
  Data& data_to_change();
  // In run_length.cpp.
  void settle_steps();
  void settle_length(std::span<const LayerSummary> layers);
  void find_epochs_by_trials(const std::function<void()>& between_batches);

  const Data* data_;
  Task task_ = Task::classify;
  std::optional<Data> changed_data_;  // a copy is made only if the run must change the data
  TrainOptions options_;
  Checkpoint checkpoint_;
  std::unique_ptr<Trainee> trainee_;
  std::optional<Trainer> trainer_;
  std::vector<Message> notes_;
  std::optional<uint64_t> split_seed_;  // the seed of the model's split rule, if it has one
  bool chose_epochs_ = false, needs_trials_ = false, is_transfer_ = false;
};

}  // namespace tiny::detail
