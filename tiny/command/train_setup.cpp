#include "train_setup.h"

#include "../data/check.h"
#include "../files/disk.h"
#include "../model_options.h"
#include "../presets.h"
#include "any_model.h"
#include "paths.h"

namespace tiny::command {

using detail::fail;
using detail::name_of;

void TrainSetup::declare_data(Arguments& arguments) {
  arguments.integer("--limit", limit_, 1, INT32_MAX, "Use only the first N training samples");
  arguments.real("--hold-out", hold_out_, 1e-6, 0.99,
                 "The share to test on if there is no test split (0.1)");
  arguments.choice<Prepare>("--prepare", prepare_, prepare_names,
                            "How pictures are fitted to the input (auto)");
  arguments.shape("--input", input_, "For a preset: the shape to fit them to (their own)");
}

void TrainSetup::declare_network(Arguments& arguments) {
  arguments.choice<Task>("--task", task_, detail::task_names, "What to learn (the network's own)");
  arguments.choice<Initializer>("--init", init_, detail::initializer_names,
                                "How fresh weights are drawn (he)");
  arguments.text("--fixed", "LAYER,...", fixed_, "Layers that keep their weights, or none");
  precision_.declare_for_training(arguments);
}

TrainSetup::Result TrainSetup::load() const {
  const bool from_preset = is_preset(net);
  if (input_ && !from_preset) throw UsageError("--input is for presets; a file has its own");
  ModelDescription description = with_flags(open_description(net));
  if (description.frozen) {
    fail("{}: a frozen model cannot be trained; give the model that it was made from", net);
  }
  Network network = make_network(description);

  Data data = open_data(data_path, {.hold_out = hold_out_,
                                    .seed = static_cast<uint64_t>(seed.value_or(1)),
                                    .input = from_preset ? input_ : network.input_shape(),
                                    .model = network.info(),
                                    .outputs = from_preset ? 0 : network.output_shape().size()});
  const Task task = network.info().task;
  if (from_preset) {
    const int outputs = task == Task::classify  ? count_classes(data)
                        : task == Task::regress ? data.train.targets().dims().sample().size()
                                                : data.train.shape().size();
    network = make_network(with_flags(preset(net, data.train.shape(), outputs)));
    if (network.output_shape().size() != outputs) {
      fail("{} gives {}, which does not suit the task {}; choose another preset", net,
           to_string(network.output_shape()), name_of(task, detail::task_names));
    }
  }
  detail::check_data(data, network.input_shape(), network.output_shape(), task);

  ModelInfo& info = network.info();
  const bool detects =
      prepare_ ? prepare_ == Prepare::automatic : !description.options.contains("prepare");
  if (detects) info.prepare = detect_preparation(data.train);
  const bool found_digits = detects && info.prepare == Preparation::digits;

  if (limit_ && *limit_ < data.train.size()) data.train = data.train.first(*limit_);
  return {std::move(network), std::move(data), found_digits};
}

// The flags that must be in place before the weights are drawn, or the data is read.
ModelDescription TrainSetup::with_flags(ModelDescription description) const {
  if (seed) description.options["seed"] = *seed;
  if (task_) description.options["task"] = name_of(*task_, detail::task_names);
  if (prepare_ && prepare_ != Prepare::automatic) {
    description.options["prepare"] = name_of(*prepare_, prepare_names);
  }
  for (LayerDescription& layer : description.layers) {
    const bool multiplies = layer.kind == "conv" || layer.kind == "deconv" || layer.kind == "fc";
    if (init_ && multiplies && layer.arrays.empty()) {
      layer.options["init"] = name_of(*init_, detail::initializer_names);
    }
    if (!fixed_.empty()) layer.options.erase("trainable");
  }
  return description;
}

Network TrainSetup::make_network(const ModelDescription& description) const {
  return detail::about(net, [&] {
    Network network(description);
    network.set_precision(precision_.applied_to(network.precision()));
    if (!fixed_.empty() && fixed_ != "none") {
      for (const std::string& layer : split_at(fixed_, ",")) network.set_trainable(layer, false);
    }
    if (network.parameters().empty()) {
      fail("nothing is left to train; add or free a layer with weights");
    }
    return network;
  });
}

}  // namespace tiny::command
