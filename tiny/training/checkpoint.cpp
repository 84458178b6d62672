#include "checkpoint.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "../../kernels/base/fail.h"
#include "../../layers/describe/option_reader.h"
#include "../files/checksum.h"
#include "../files/disk.h"
#include "settings.h"
#include "together.h"

namespace tiny::detail {
namespace {

constexpr std::string_view remedy = "resume with the same settings, or start a new run";

void check_same(const Options& then, const Options& now) {
  for (const auto& [name, value] : now) {
    if (then.contains(name) && then.at(name) == value) continue;
    fail("it comes from a run with {} {}, not {}; {}", name, setting_in_words(then, name),
         setting_in_words(now, name), remedy);
  }
}

// The parts of a model that stay the same during a run. It leaves out what training changes, and
// what matters only before training.
ModelDescription outline_of(ModelDescription model) {
  model.options.erase("step");
  model.arrays.clear();
  model.recipe = {.input = model.recipe.input, .output = model.recipe.output};
  for (LayerDescription& layer : model.layers) {
    layer.arrays.clear();
    layer.options.erase("init");
  }
  return model;
}

void check_same(const ModelDescription& then, ModelDescription now) {
  check_same(then.options, now.options);
  if (then.recipe != now.recipe) fail("it comes from a run with another scaling; {}", remedy);
  if (then.columns.empty()) now.columns.clear();
  if (then == now) return;
  fail("it comes from a run with other layers, {}classes or columns; {}",
       then.frozen ? "grids, " : "", remedy);
}

// The latest model differs from the best model only in its arrays and its step count.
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
    if (model.layers[i].arrays.size() < count)
      fail("its latest weights are missing; start a new run");
  }
  return model;
}

}  // namespace

std::string Checkpoint::aside_path(const std::string& path) {
  std::filesystem::path aside = path;
  return aside.replace_extension(".unfinished" + aside.extension().string()).string();
}

std::string Checkpoint::path_to_resume(const std::string& path) {
  return std::filesystem::exists(aside_path(path)) ? aside_path(path) : path;
}

Checkpoint::Checkpoint(const TrainOptions& options, const Data& data, Team& team)
    : path_(options.checkpoint) {
  if (path_.empty() && options.resume) fail("there is nothing to resume from; name a checkpoint");
  if (team.is_first() && !path_.empty()) {
    for (const std::string& file : {data.train_file, data.test_file}) {
      check_not_replaced(file, path_, "the data");
    }
    lock_.emplace(path_);
  }
  is_aside_ = options.resume && path_to_resume(path_) != path_;
  // All members make this call, even if their options differ. That is reported later.
  found_ = read_for_all(team, options.resume ? latest_path() : "");
  // If the file holds an unfinished run, it is not a result yet, so resuming may overwrite it.
  const int64_t done = number("epochs_done").value_or(0);
  const bool is_unfinished =
      found_ && (number("batches_done") > 0 || number("epochs") > done) &&
      !(number("patience") && done - number("best_epoch").value_or(done) >= number("patience"));
  keeps_old_file_ = is_aside_ || (std::filesystem::is_regular_file(path_) && !is_unfinished);
}

std::optional<int64_t> Checkpoint::number(const char* setting) const {
  if (!found_ || !found_->training.options.contains(setting)) return std::nullopt;
  const auto* value = std::get_if<int64_t>(&found_->training.options.at(setting));
  return value ? std::optional(*value) : std::nullopt;
}

int Checkpoint::epochs_begun() const {
  const int64_t done = std::clamp<int64_t>(number("epochs_done").value_or(0), 0, INT32_MAX - 1);
  return static_cast<int>(done) + (number("batches_done") > 0);
}

void Checkpoint::begin(Trainee& trainee, RunState& run, const Data& data,
                       const TrainOptions& options) {
  if (path_.empty()) return;
  settings_ = settings_of(options, data);
  epochs_ = options.epochs;
  if (!found_) return;
  const int batches = data.train.batches(options.batch_size).size();
  about(latest_path(), [&] { restore(*found_, trainee, run, batches); });
  found_.reset();
}

void Checkpoint::save(const Trainee& trainee, const RunState& run, bool is_finished) {
  if (path_.empty() || !trainee.team().is_first()) return;
  ModelFile file{trainee.describe(), {.options = settings_}};
  file.training.options.insert({{"epochs", int64_t{epochs_}},
                                {"epochs_done", int64_t{run.epochs_done}},
                                {"batches_done", int64_t{run.batches_done}},
                                {"loss_sum", run.loss_sum}});
  write_optimizer_state(run.optimizer, file.training);
  if (run.best) {
    write_latest(std::exchange(file.model, run.best->model), file.training);
    file.training.options.insert(
        {{"best_epoch", int64_t{run.best->epoch}}, {"best_loss", run.best->loss}});
  }
  is_aside_ = keeps_old_file_ && !is_finished;
  write_model_file(latest_path(), file);
  std::error_code absent;
  if (!is_aside_) std::filesystem::remove(aside_path(path_), absent);
}

void Checkpoint::restore(const ModelFile& file, Trainee& trainee, RunState& run,
                         int batches) const {
  const Options& then = file.training.options;
  if (!then.contains("epochs_done")) {
    fail("it holds no training run to resume; start a new run, and save that under another name");
  }
  // These are left out of the settings unless they are set.
  for (const char* name : {"patience", "class_weights", "master_weights", "steps", "clip",
                           "warmup_share", "final_share", "crop", "relative_rates"}) {
    if (!then.contains(name) || settings_.contains(name)) continue;
    fail("it comes from a run with {} {}; {}", name, setting_in_words(then, name), remedy);
  }
  if (file.model.frozen == (trainee.network() != nullptr)) {
    fail("it comes from a run that was{} in integers; {}", file.model.frozen ? "" : " not", remedy);
  }
  check_same(then, settings_);
  // A frozen model's layers and grids are compared only if the checkpoint stores "epochs". Only
  // such a run was started in the same way as this one.
  if (!file.model.frozen || then.contains("epochs")) {
    check_same(outline_of(file.model.frozen ? file.model : Network(file.model).describe()),
               outline_of(trainee.describe()));
  }

  OptionReader position(file.training.options);
  run.epochs_done = static_cast<int>(position.integer("epochs_done", 0, 0, INT32_MAX - 1));
  run.batches_done = static_cast<int>(position.integer("batches_done", 0, 0, batches));
  if (run.epochs_done + (run.batches_done > 0) > epochs_) {
    fail("its run is already past epoch {}; ask for more epochs, or start a new run", epochs_);
  }
  run.loss_sum = position.real("loss_sum", 0, -1e300, 1e300);
  read_optimizer_state(file.training, run.optimizer);
  if (position.has("best_epoch")) {
    run.best = {file.model, static_cast<int>(position.integer("best_epoch", 1, 1, INT32_MAX)),
                position.real("best_loss", 0, -1e300, 1e300)};
  }
  trainee.restore(run.best ? read_latest(file.model, file.training) : file.model);
}

uint32_t fingerprint_of_run(const Trainee& trainee, const Data& data, const TrainOptions& options) {
  std::string bytes =
      to_binary({outline_of(trainee.describe()), {.options = settings_of(options, data)}});
  // Remove the file's own CRC-32. The CRC of bytes that end in their own CRC is always the same.
  bytes.resize(bytes.size() - 4);
  return crc32_of(std::filesystem::path(options.checkpoint).filename().string(), bytes);
}

}  // namespace tiny::detail
