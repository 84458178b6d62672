#include "checkpoint.h"

#include <zlib.h>

#include "../../kernels/fail.h"
#include "../../layers/option_reader.h"
#include "../files/disk.h"
#include "../files/model_file.h"
#include "names.h"

namespace tiny::detail {
namespace {

template <class Value>
uLong add_to_checksum(uLong checksum, std::span<const Value> values) {
  if (values.empty()) return checksum;  // zlib would start afresh on a null pointer
  return crc32_z(checksum, reinterpret_cast<const Bytef*>(values.data()), values.size_bytes());
}

int64_t checksum_of(const Dataset& data) {
  uLong checksum = add_to_checksum(add_to_checksum(0, data.pixels()), data.labels());
  checksum = add_to_checksum<float>(checksum, data.targets());
  checksum = add_to_checksum<float>(checksum, data.inputs());
  return static_cast<int64_t>(checksum);
}

// Everything outside the network that decides where a run ends, except the number of epochs, which
// may be raised to train for longer.
Options settings_of(const TrainOptions& options, const Dataset& data) {
  const OptimizerOptions& optimizer = options.optimizer.options();
  return {
      {"batch", int64_t{options.batch_size}},
      {"optimizer", name_of(options.optimizer.kind(), optimizer_names)},
      {"learning_rate", options.optimizer.learning_rate()},
      {"weight_decay", optimizer.weight_decay.value_or(0)},
      {"momentum", optimizer.momentum.value_or(0)},
      {"beta2", optimizer.beta2.value_or(0)},
      {"epsilon", optimizer.epsilon},
      {"schedule", name_of(options.schedule.kind, schedule_names)},
      {"warmup_epochs", options.schedule.warmup_epochs},
      {"step_epochs", int64_t{options.schedule.step_epochs}},
      {"step_factor", options.schedule.step_factor},
      {"loss", name_of(options.loss, loss_names)},
      {"shift", int64_t{options.augmentation.shift}},
      {"flip", options.augmentation.flip},
      {"seed", static_cast<int64_t>(options.seed)},
      {"data", fmt::format("{} samples (checksum {:08x})", data.size(), checksum_of(data))},
  };
}

std::string to_text(const OptionValue& option) {
  return std::visit(
      []<class Value>(const Value& value) -> std::string {
        if constexpr (std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string>) {
          return fmt::format("{}", value);
        }
        return "a list";
      },
      option);
}

constexpr std::string_view remedy = "resume with the same settings, or start afresh";

void check_same(const Options& then, const Options& now) {
  for (const auto& [name, value] : now) {
    const auto found = then.find(name);
    if (found == then.end() || found->second != value) {
      fail("it comes from a run with {} {}, not {}; {}", name,
           found == then.end() ? "unset" : to_text(found->second), to_text(value), remedy);
    }
  }
}

void check_same(ModelDescription then, ModelDescription now) {
  for (ModelDescription* model : {&then, &now}) {  // training changes these
    model->options.erase("step");
    model->arrays.clear();
    for (LayerDescription& layer : model->layers) layer.arrays.clear();
  }
  check_same(then.options, now.options);
  if (then != now) fail("it comes from a run with other layers or classes; {}", remedy);
}

// In the file the optimizer's two sets of arrays are one, with names such as "first/conv1.weight".
void add_arrays(Arrays& all, const std::string& prefix, const Arrays& some) {
  for (const auto& [name, array] : some) all[prefix + name] = array;
}

Arrays take_arrays(Arrays& all, std::string_view prefix) {
  Arrays some;
  for (auto& [name, array] : all) {
    if (name.starts_with(prefix)) some[name.substr(prefix.size())] = std::move(array);
  }
  return some;
}

}  // namespace

Checkpoint::Checkpoint(const TrainOptions& options, const Dataset& data)
    : path_(options.checkpoint),
      epochs_(options.epochs),
      batches_(data.batches(options.batch_size).size()) {
  if (path_.empty()) return;
  check_writable(path_);
  settings_ = settings_of(options, data);
}

void Checkpoint::save(const Network& network, const RunState& run) const {
  if (path_.empty()) return;
  ModelFile file{network.describe(), {.options = settings_}};
  const OptimizerState& optimizer = state_of(run.optimizer);
  file.training.options.insert({{"epochs_done", int64_t{run.epochs_done}},
                                {"batches_done", int64_t{run.batches_done}},
                                {"loss_sum", run.loss_sum},
                                {"optimizer_steps", optimizer.steps}});
  add_arrays(file.training.arrays, "first/", optimizer.first);
  add_arrays(file.training.arrays, "second/", optimizer.second);
  write_model_file(path_, file);
}

void Checkpoint::restore(Network& network, RunState& run) const {
  if (path_.empty()) fail("there is nothing to resume from; name a checkpoint");
  if (!std::filesystem::exists(path_)) return;
  ModelFile file = read_model_file(path_);
  about(path_, [&] {
    if (file.training.options.empty()) {
      fail("it holds no training run to resume; train it as a new run, into another file");
    }
    check_same(file.training.options, settings_);
    Network saved(file.model);
    check_same(saved.describe(), network.describe());

    OptionReader position(file.training.options);
    run.epochs_done = static_cast<int>(position.integer("epochs_done", 0, 0, INT32_MAX - 1));
    run.batches_done = static_cast<int>(position.integer("batches_done", 0, 0, batches_));
    if (run.epochs_done + (run.batches_done > 0) > epochs_) {
      fail("its run is already past epoch {}; ask for more epochs, or start afresh", epochs_);
    }
    run.loss_sum = position.real("loss_sum", 0, -1e300, 1e300);
    state_of(run.optimizer) = {position.integer("optimizer_steps", 0, 0, INT64_MAX / 2),
                               take_arrays(file.training.arrays, "first/"),
                               take_arrays(file.training.arrays, "second/")};
    network = std::move(saved);
  });
}

}  // namespace tiny::detail
