// What a front end chooses where its user has not, by the data.
#pragma once

#include "../../layers/describe/catalog.h"
#include "train.h"

namespace tiny::detail {

// Weights that have learned need their inputs as they had them then, and so get no new scaling.
bool has_weights(const ModelDescription& model);

// A preset with the data's input and the outputs that the task needs. A run that version 0.1
// began keeps the initializer that it had.
ModelDescription preset_for(std::string_view name, const Data& data, Task task,
                            bool resumes_version1);
// For the layers that come without weights.
void set_initializer(ModelDescription& model, Initializer init);

// `train` on a copy, for either kind of model. The second is in tiny/learning.
inline auto train_for_trial(Network network, const Data& data, const TrainOptions& options) {
  return train(network, data, options);
}
std::vector<EpochResult> train_for_trial(const FrozenModel& model, const Data& data,
                                         const TrainOptions& options);

// How long a run is, and what it keeps.
struct RunLength {
  std::optional<int> epochs = {}, patience = {};
  std::optional<double> validation = {};
  bool may_choose = true;  // otherwise, what is not given is five epochs

  bool stops_by_itself(const Data& data) const;
  int most_epochs(const Data& data, const TrainOptions& options) const;

  struct Settled {
    bool chose_epochs = false;
    std::string words = {};  // empty where there is nothing to say
  };
  // Sets the epochs and the patience, and holds out a validation split if one is needed. That may
  // take trial runs, which call `between_batches`.
  template <class Model>
  Settled settle(const Model& model, Data& data, TrainOptions& options,
                 const std::function<void()>& between_batches = {}) const {
    const auto try_run = [&](const Data& fold, const TrainOptions& trial) {
      return train_for_trial(model, fold, trial);
    };
    return settle_by({model.layers(), model.info().task, try_run}, data, options, between_batches);
  }

  struct Trials {
    std::vector<LayerSummary> layers;
    Task task;
    std::function<std::vector<EpochResult>(const Data&, const TrainOptions&)> run;
  };
  Settled settle_by(const Trials& trials, Data& data, TrainOptions& options,
                    const std::function<void()>& between_batches) const;
};

// Weights with which each class counts as much as any other.
std::vector<float> balanced_weights(const Dataset& data, int classes);

}  // namespace tiny::detail
