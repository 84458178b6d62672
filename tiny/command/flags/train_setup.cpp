#include "train_setup.h"

#include "../../data/sound/wav.h"
#include "../../files/disk.h"
#include "../../files/guard.h"
#include "../../learning/learner.h"
#include "../../learning/plan.h"
#include "../../model/model_options.h"
#include "../../training/check.h"
#include "../../training/fitting.h"
#include "../../training/names.h"
#include "any_model.h"
#include "values.h"

namespace tiny::command {

using detail::fail;
using detail::name_of;

void TrainSetup::declare_data(CLI::App& app) {
  add_integer(app, "--limit", limit_, 1, INT32_MAX, "Use only the first N training samples");
  add_real(app, "--hold-out", hold_out_, 1e-6, 0.99,
           "The share of samples to test on, if there is no test split (0.1)");
  add_choice<Prepare>(app, "--prepare", prepare_, prepare_names,
                      "How a picture is fitted to the input (auto)");
  add_shape(app, "--input", input_, "The input's shape, for a preset or another tool's model");
  table_.declare(app);
  app.add_option("--features", features_, "The settings that turn sound into the input")
      ->type_name("FILE.json");
  add_choice<ScalingRule>(app, "--scaling", scaling_rule_, detail::scaling_names,
                          "Which inputs are scaled (auto: all except pixels)");
  scaling_.declare(app);
  declare_pixels(app, pixels_);
}

void TrainSetup::declare_network(CLI::App& app) {
  add_choice<Task>(app, "--task", task_, detail::task_names,
                   "What to learn (the network's own task)");
  add_choice<Initializer>(app, "--init", init_, detail::initializer_names,
                          "How the first weights are drawn (he; xavier for mlp on a table)");
  app.add_option("--fixed", fixed_, "Layers that keep their weights; or all-but-last, or none")
      ->type_name("LAYER,...");
  precision_.declare_for_training(app);
  add_real(app, "--room", room_, 1, 32, "In integers, the weights may grow X times larger (3)");
}

void TrainSetup::check_output(const std::string& out) const {
  check_model_path(out, data_path);
  if (!features_.empty())
    detail::check_not_replaced(features_, out, "the settings of the features");
  std::error_code absent;
  if (is_preset(net) || !std::filesystem::equivalent(net, out, absent)) return;
  // A model may be trained further in its own file, if it stays the same kind of model.
  const ModelDescription model = open_description(net);
  const auto has_arrays = [](const LayerDescription& layer) { return !layer.arrays.empty(); };
  if (std::none_of(model.layers.begin(), model.layers.end(), has_arrays)) {
    detail::check_not_replaced(net, out, "the network file");
  } else if (!model.frozen && precision_.asks_for_integer()) {
    detail::check_not_replaced(net, out, "the model's float weights with frozen ones");
  }
}

TrainSetup::Result TrainSetup::load(const std::optional<ModelDescription>& resumed) const {
  const bool from_preset = is_preset(net);
  if (input_ && !from_preset && !detail::foreign_format(net)) {
    throw UsageError(
        "--input is for presets, and for .onnx and .tflite files; this file has its own");
  }
  ModelDescription description = with_flags(open_description(net, pixels_, input_));
  if (pixels_.empty() && scaling_.are_given()) description.options.erase("pixels");
  if (description.frozen) {
    FrozenModel model = make_frozen_model(description);
    LoadOptions options = Model(model.describe(), net).load_options();
    options.resizes_arrays = options.resizes_arrays || input_.has_value();
    Data data = read_data(options, resumed);
    return {std::move(model), std::move(data), ScalingRule::none};
  }
  const bool in_integers = precision_.asks_for_integer();
  if (room_ && !in_integers) throw UsageError("--room needs --arithmetic integer; add that");
  if (in_integers && !precision_.leave_integer_as_it_is()) {
    throw UsageError(
        "--arithmetic integer has fixed ranges and stochastic rounding; leave out --ranges and "
        "--rounding");
  }
  Network network = make_network(description);
  detail::about(net, [&] { detail::check_softmax(detail::wiring_of(network)); });
  Data data = read_data({.input = from_preset ? input_ : network.input_shape(),
                         .model = network.info(),
                         .outputs = from_preset ? 0 : detail::answer_shape(network).size(),
                         .resizes_arrays = input_.has_value()},
                        resumed);
  if (from_preset) network = make_network(with_flags(preset(net, data, task_)));
  if (scaling_.are_given()) network.info().recipe.input = scaling_.for_input(network.input_shape());
  if (!in_integers) return {std::move(network), std::move(data), scaling_rule_};
  FrozenModel frozen = detail::about(net, [&] {
    return freeze_for_learning(network, data, {room_.value_or(RoomOptions().room), scaling_rule_});
  });
  return {std::move(frozen), std::move(data), ScalingRule::none};
}

FrozenModel TrainSetup::make_frozen_model(const ModelDescription& description) const {
  if (precision_.arithmetic()) {
    fail("{}: a frozen model learns only in integers; for {}, give the model that it was made from",
         net, to_string(*precision_.arithmetic()));
  }
  if (precision_.are_any_given() || room_ || init_ || scaling_.are_given() ||
      scaling_rule_ == ScalingRule::standard) {
    throw UsageError(net +
                     ": a frozen model keeps its grids, widths and scaling; leave out the options "
                     "that set them, or give the model that it was made from");
  }
  return detail::about(net, [&] {
    FrozenModel chosen = fixed_.empty()
                             ? FrozenModel(description)
                             : detail::with_fixed(FrozenModel(description), fixed_layers());
    detail::plan_learning(detail::graph_of(chosen));  // for its refusals, before the data is read
    return chosen;
  });
}

Data TrainSetup::read_data(LoadOptions options,
                           const std::optional<ModelDescription>& resumed) const {
  options.test_only = false;
  options.hold_out = hold_out_;
  options.seed = seed.value_or(1);
  if (!features_.empty()) options.features = load_features(features_);
  if (resumed) {
    options.input = resumed->input;
    options.outputs = detail::answer_shape(Model(*resumed, net)).size();
    options.model.classes = resumed->classes;
    options.model.columns = resumed->columns;
    options.model.recipe = resumed->recipe;
  }
  Data data = open_data(data_path, table_.applied_to(options));
  if (limit_ && *limit_ < data.train.size()) data.train = data.train.first(*limit_);
  if (task_ == Task::reconstruct && !data.train.targets().empty()) {
    for (Dataset* part : {&data.train, &data.test, &data.validation})
      *part = Dataset(part->inputs());
  }
  return data;
}

std::vector<std::string> TrainSetup::fixed_layers() const {
  return fixed_.empty() || fixed_ == "none" ? std::vector<std::string>{} : split_at(fixed_, ",");
}

// Applies the flags that are needed before the weights are drawn and before the data is read.
ModelDescription TrainSetup::with_flags(ModelDescription description) const {
  if (init_) detail::set_initializer(description, *init_);
  if (seed && !description.frozen) description.options["seed"] = *seed;
  if (task_) description.options["task"] = name_of(*task_, detail::task_names);
  if (prepare_) description.options["prepare"] = name_of(*prepare_, prepare_names);
  for (LayerDescription& layer : description.layers) {
    if (!fixed_.empty()) layer.options.erase("trainable");
  }
  return description;
}

Network TrainSetup::make_network(const ModelDescription& description) const {
  return detail::about(net, [&] {
    Network network(description);
    precision_.apply_to(network);
    for (const std::string& layer : fixed_layers()) network.set_trainable(layer, false);
    if (network.parameters().empty()) {
      fail("nothing is left to train; add a layer with weights, or hold fewer layers fixed");
    }
    return network;
  });
}

}  // namespace tiny::command
