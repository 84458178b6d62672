#include "checkpoint.h"

#include <fmt/format.h>

#include <utility>

#include "../../kernels/base/fail.h"
#include "../../layers/describe/option_reader.h"
#include "../files/checksum.h"
#include "../files/disk.h"
#include "../model/inputs.h"
#include "settings.h"
#include "together.h"

namespace tiny::detail {
namespace {

constexpr std::string_view remedy = "resume with the same settings, or start afresh";

void check_same(const Options& then, const Options& now) {
  for (const auto& [name, value] : now) {
    if (then.contains(name) && then.at(name) == value) continue;
    fail("it comes from a run with {} {}, not {}; {}", name, setting_in_words(then, name),
         setting_in_words(now, name), remedy);
  }
}

// Without what training changes.
ModelDescription outline_of(ModelDescription model) {
  model.options.erase("step");
  model.arrays.clear();
  model.recipe.anomaly_threshold.reset();
  for (LayerDescription& layer : model.layers) layer.arrays.clear();
  return model;
}

void check_same(const ModelDescription& then, ModelDescription now) {
  check_same(then.options, now.options);
  if (keeps_version1_rules(then.recipe)) {  // it knows of no recipe, and had no scaling
    now.recipe = {then.recipe.kind, now.recipe.input, now.recipe.output};
    now.recipe.from_version1 = true;
  }
  // A run that began before maps could bend goes on with its straight ones.
  for (const auto side : {&Recipe::input, &Recipe::output}) {
    const Scaling& old = then.recipe.*side;
    if (!old.empty() && old.bends.empty() && !(now.recipe.*side).bends.empty())
      now.recipe.*side = old;
  }
  if (then.recipe.input != now.recipe.input || then.recipe.output != now.recipe.output) {
    fail("it comes from a run with another scaling; {}", remedy);
  }
  now.recipe.trained_on = then.recipe.trained_on;  // the settings have the data's checksum
  if (then == now) return;
  fail("it comes from a run with other layers, {}classes or columns; {}",
       then.frozen ? "grids, " : "", remedy);
}

// The latest model differs from the best in its arrays and its step alone.
std::string latest_prefix(size_t link) { return fmt::format("latest/{}/", link); }

void write_latest(const ModelDescription& latest, TrainingState& state) {
  state.options["latest_step"] = latest.options.at("step");
  add_arrays(state.arrays, latest_prefix(0), latest.arrays);
  for (size_t i = 0; i < latest.layers.size(); ++i) {
    add_arrays(state.arrays, latest_prefix(i + 1), latest.layers[i].arrays);
  }
}

ModelDescription read_latest(ModelDescription model, const TrainingState& state) {
  model.options["step"] = OptionReader(state.options).integer("latest_step", 0, 0, INT64_MAX);
  model.arrays = arrays_under(state.arrays, latest_prefix(0));
  for (size_t i = 0; i < model.layers.size(); ++i) {
    const size_t count = model.layers[i].arrays.size();
    model.layers[i].arrays = arrays_under(state.arrays, latest_prefix(i + 1));
    if (model.layers[i].arrays.size() < count) fail("its latest weights are missing; start afresh");
  }
  return model;
}

}  // namespace

Checkpoint::Checkpoint(const TrainOptions& options, const Data& data)
    : path_(options.checkpoint),
      epochs_(options.epochs),
      batches_(data.train.batches(options.batch_size).size()) {
  if (path_.empty()) return;
  settings_ = settings_of(options, data);
}

void Checkpoint::save(const Trainee& trainee, const RunState& run) const {
  if (path_.empty() || !trainee.team().is_first()) return;
  ModelFile file{trainee.describe(), {.options = settings_}};
  file.training.options.insert({{"epochs_done", int64_t{run.epochs_done}},
                                {"batches_done", int64_t{run.batches_done}},
                                {"loss_sum", run.loss_sum}});
  write_optimizer_state(run.optimizer, file.training);
  if (run.best) {
    write_latest(std::exchange(file.model, run.best->model), file.training);
    file.training.options.insert(
        {{"best_epoch", int64_t{run.best->epoch}}, {"best_loss", run.best->loss}});
  }
  write_model_file(path_, file);
}

void Checkpoint::restore(Trainee& trainee, RunState& run) const {
  if (path_.empty()) fail("there is nothing to resume from; name a checkpoint");
  const std::optional<ModelFile> found = read_for_all(trainee.team(), path_);
  if (!found) return;
  const ModelFile& file = *found;
  about(path_, [&] {
    if (!file.training.options.contains("epochs_done")) {
      fail("it holds no training run to resume; train it as a new run, into another file");
    }
    const Options& then = file.training.options;
    // These are left out of the settings unless they are set.
    for (const char* name : {"patience", "class_weights", "master_weights"}) {
      if (!then.contains(name) || settings_.contains(name)) continue;
      fail("it comes from a run with {} {}; {}", name, setting_in_words(then, name), remedy);
    }
    if (file.model.frozen == (trainee.network() != nullptr)) {
      fail("it comes from a run that was{} in integers; {}", file.model.frozen ? "" : " not",
           remedy);
    }
    check_same(then, settings_);
    check_same(outline_of(file.model.frozen ? file.model : Network(file.model).describe()),
               outline_of(trainee.describe()));

    OptionReader position(file.training.options);
    run.epochs_done = static_cast<int>(position.integer("epochs_done", 0, 0, INT32_MAX - 1));
    run.batches_done = static_cast<int>(position.integer("batches_done", 0, 0, batches_));
    if (run.epochs_done + (run.batches_done > 0) > epochs_) {
      fail("its run is already past epoch {}; ask for more epochs, or start afresh", epochs_);
    }
    run.loss_sum = position.real("loss_sum", 0, -1e300, 1e300);
    read_optimizer_state(file.training, run.optimizer);
    if (position.has("best_epoch")) {
      run.best = {file.model, static_cast<int>(position.integer("best_epoch", 1, 1, INT32_MAX)),
                  position.real("best_loss", 0, -1e300, 1e300)};
    }
    trainee.restore(run.best ? read_latest(file.model, file.training) : file.model);
  });
}

uint32_t fingerprint_of_run(const Trainee& trainee, const Data& data, const TrainOptions& options) {
  std::string bytes =
      to_binary({outline_of(trainee.describe()), {.options = settings_of(options, data)}});
  bytes.resize(bytes.size() - 4);  // their own CRC-32, which would cancel them out of this one
  return crc32_of(std::filesystem::path(options.checkpoint).filename().string(), bytes);
}

}  // namespace tiny::detail
