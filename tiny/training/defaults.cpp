#include "defaults.h"

#include <algorithm>
#include <cmath>

#include "../../kernels/base/fail.h"
#include "../../layers/describe/registry.h"
#include "../model/inputs.h"
#include "../model/model_options.h"
#include "../model/presets.h"
#include "../model/text.h"
#include "adopt.h"
#include "objective.h"
#include "splits.h"

namespace tiny::detail {
namespace {

constexpr int least_to_divide = 30;  // samples
constexpr int folds = 5;

int epochs_for(int steps, const Data& data, int batch_size, int least, int most) {
  return std::clamp(steps / data.train.batches(batch_size).size(), least, most);
}

// True for tables and signals, where no fixed number of epochs is right: five are 15 steps on Iris.
bool trains_until_it_has_learned(const Data& data) {
  const Recipe& recipe = data.recipe;
  if (are_dim(data.train)) return true;
  return recipe.kind == InputKind::measurements &&
         (!is_picture(data.train.shape()) || !recipe.table.empty());
}

int usual_patience(const Data& data, int batch_size) {
  return epochs_for(500, data, batch_size, 10, 100);
}

int usual_most_epochs(const Data& data, int batch_size) {
  return epochs_for(50'000, data, batch_size, 30, 2000);
}

// A share of a few hundred samples is missed in training, and is too few to tell when to stop. So
// where runs are short, trial runs on folds of the training split find the length of the real one.
bool suits_cross_validation(const RunLength::Trials& trials, const Data& data) {
  int64_t multiplies = 0;
  for (const LayerSummary& layer : trials.layers) multiplies += layer.multiplies;
  const int samples = data.train.size();
  return data.validation.empty() && samples >= least_to_divide && samples <= 3000 &&
         samples * multiplies <= 50'000'000;
}

int cross_validate_epochs(const RunLength::Trials& trials, const Data& data,
                          const TrainOptions& options,
                          const std::function<void()>& between_batches) {
  Random random = Random(options.seed).stream(1);
  const std::vector<int> order =
      mixed_within_classes(data.train.size(), data.train.labels(), random);
  TrainOptions trial = options;
  trial.checkpoint.clear();
  trial.resume = false;
  trial.after_batch = nullptr;
  trial.after_epoch = nullptr;
  trial.should_stop = [&] {
    if (between_batches) between_batches();
    return false;
  };
  trial.epochs = usual_most_epochs(data, options.batch_size);
  trial.patience = usual_patience(data, options.batch_size);

  // The validation loss by epoch, over all folds. One that has stopped stays at its last.
  std::vector<double> losses(trial.epochs);
  for (int fold = 0; fold < folds; ++fold) {
    Division parts;
    for (int i = 0; i < std::ssize(order); ++i) {
      (i % folds == fold ? parts.held_out : parts.kept).push_back(order[i]);
    }
    const auto epochs = trials.run({.train = data.train.subset(parts.kept),
                                    .validation = data.train.subset(parts.held_out),
                                    .recipe = data.recipe},
                                   trial);
    for (size_t i = 0; i < losses.size(); ++i) {
      losses[i] += epochs[std::min(i, epochs.size() - 1)].validation_loss / folds;
    }
  }
  // The first epoch that comes near the lowest. What follows it is as much luck as learning.
  const double lowest = *std::min_element(losses.begin(), losses.end());
  int best = 0;
  while (is_gain(losses[best], 1.01 * lowest, trials.task)) ++best;
  // The trials stop long before their rate has fallen. A run whose rate falls to 0 needs twice
  // their steps to get as far.
  const ScheduleKind kind = options.schedule.kind;
  const int factor = kind == ScheduleKind::linear || kind == ScheduleKind::cosine ? 2 : 1;
  return std::max(factor * (best + 1), static_cast<int>(std::ceil(options.schedule.warmup_epochs)));
}

}  // namespace

bool has_weights(const ModelDescription& model) {
  return std::any_of(model.layers.begin(), model.layers.end(),
                     [](const LayerDescription& layer) { return !layer.arrays.empty(); });
}

ModelDescription preset_for(std::string_view name, const Data& data, Task task,
                            bool resumes_version1) {
  const int outputs = task == Task::classify  ? count_classes(data)
                      : task == Task::regress ? data.train.targets().dims().sample().size()
                                              : data.train.shape().size();
  ModelDescription model = preset(name, data.train.shape(), outputs);
  model.options["task"] = name_of(task, task_names);
  if (const Shape gives = Network(model).output_shape(); gives.size() != outputs) {
    fail("{} gives {}, which does not suit the task {}; choose another preset", name,
         to_string(gives), name_of(task, task_names));
  }
  // With few inputs, He's weights are large, and make a rough function that little data cannot
  // smooth out again.
  if (name == "mlp" && trains_until_it_has_learned(data) && !resumes_version1) {
    set_initializer(model, Initializer::xavier);
  }
  return model;
}

void set_initializer(ModelDescription& model, Initializer init) {
  for (LayerDescription& layer : model.layers) {
    const LayerKind* kind = find_built_in(layer.kind);
    if (kind && kind->is_linear && layer.arrays.empty()) {
      layer.options["init"] = name_of(init, initializer_names);
    }
  }
}

bool RunLength::stops_by_itself(const Data& data) const {
  return patience ? patience > 0 : !epochs && may_choose && trains_until_it_has_learned(data);
}

int RunLength::most_epochs(const Data& data, const TrainOptions& options) const {
  return epochs.value_or(stops_by_itself(data) ? usual_most_epochs(data, options.batch_size)
                                               : options.epochs);
}

RunLength::Settled RunLength::settle_by(const Trials& trials, Data& data, TrainOptions& options,
                                        const std::function<void()>& between_batches) const {
  const bool stops = stops_by_itself(data);
  options.epochs = most_epochs(data, options);
  if (stops && !patience && !validation && suits_cross_validation(trials, data)) {
    options.epochs = cross_validate_epochs(trials, data, options, between_batches);
    return {true,
            fmt::format("It needs {}, going by trial runs on {} folds of the training samples.",
                        counted(options.epochs, "epoch"), folds)};
  }
  const double share = validation.value_or(stops && data.train.size() >= least_to_divide ? 0.2 : 0);
  if (share != 0) hold_out_validation(data, share, options.seed);
  if (!stops) return {};
  options.patience = patience.value_or(usual_patience(data, options.batch_size));
  return {!epochs, fmt::format("It stops once the loss on {} has not fallen for {}.",
                               data.validation.empty()
                                   ? "the training samples"
                                   : counted(data.validation.size(), "validation sample"),
                               counted(options.patience, "epoch"))};
}

std::vector<float> balanced_weights(const Dataset& data, int classes) {
  std::vector<float> weights(classes);
  for (const int label : data.labels()) ++weights.at(label);
  for (float& weight : weights) weight = static_cast<float>(data.size()) / std::max(weight, 1.0F);
  return weights;
}

}  // namespace tiny::detail
