#include "train_setup.h"

#include "../../data/reading.h"
#include "../../files/disk.h"
#include "../../learning/learner.h"
#include "../../learning/plan.h"
#include "../../model/model_options.h"
#include "../../training/check.h"
#include "../../training/defaults.h"
#include "../../training/names.h"
#include "any_model.h"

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
  table_.declare(arguments);
  arguments.choice<ScalingRule>("--scaling", scaling_rule_, detail::scaling_names,
                                "What is standardized (auto: all but pixels)");
  scaling_.declare(arguments);
  declare_pixels(arguments, pixels_);
}

void TrainSetup::declare_network(Arguments& arguments) {
  arguments.choice<Task>("--task", task_, detail::task_names, "What to learn (the network's own)");
  arguments.choice<Initializer>("--init", init_, detail::initializer_names,
                                "How fresh weights are drawn (he; xavier for mlp on a table)");
  arguments.text("--fixed", "LAYER,...", fixed_, "Layers that keep their weights, or none");
  precision_.declare_for_training(arguments);
  arguments.real("--room", room_, 1, 32, "For integer: by how much the weights may grow (3)");
}

TrainSetup::Result TrainSetup::load(const std::optional<ModelDescription>& resumed) const {
  const bool from_preset = is_preset(net);
  if (input_ && !from_preset) throw UsageError("--input is for presets; a file has its own");
  ModelDescription description = with_flags(open_description(net, pixels_));
  if (pixels_.empty() && scaling_.are_given()) description.options.erase("pixels");
  if (description.frozen) return load_frozen_model(std::move(description));
  const bool in_integers = precision_.asks_for_integer();
  if (room_ && !in_integers) throw UsageError("--room needs --arithmetic integer; add that");
  if (in_integers && !precision_.leave_integer_as_it_is()) {
    throw UsageError(
        "--arithmetic integer has fixed ranges and stochastic rounding; leave out --ranges and "
        "--rounding");
  }
  Network network = make_network(description);
  const bool has_learned = resumed || detail::has_weights(description);

  LoadOptions options = load_options(from_preset ? input_ : network.input_shape(), network.info(),
                                     from_preset ? 0 : detail::answer_shape(network).size());
  options.text_as_categories = !resumed;
  if (resumed) {
    options.input = resumed->input;
    options.model.classes = resumed->classes;
    options.model.recipe = resumed->recipe;
  }
  Data data = has_learned ? open_data(data_path, options)
                          : detail::load_for_fresh_network(
                                data_path.empty() ? bundled_sample() : data_path, options,
                                from_preset ? net : "", scaling_rule_ != ScalingRule::none);
  const Task task = network.info().task;
  if (from_preset) {
    network = make_network(with_flags(detail::preset_for(net, data, task, resumed.has_value())));
  }
  detail::about(net, [&] { detail::check_softmax(detail::wiring_of(network)); });
  detail::check_data(data, network.input_shape(), detail::answer_shape(network), task);

  ModelInfo& info = network.info();
  const bool found_digits = choose_preparation(description, data, info);
  if (scaling_.are_given()) info.recipe.input = scaling_.for_input(network.input_shape());

  apply_limit(data);
  const ScalingRule scaling =
      scaling_rule_.value_or(has_learned ? ScalingRule::none : ScalingRule::automatic);
  if (!in_integers) return {std::move(network), std::move(data), found_digits, scaling};
  FrozenModel frozen = detail::about(net, [&] {
    return freeze_for_learning(network, data, {room_.value_or(RoomOptions().room), scaling});
  });
  return {std::move(frozen), std::move(data), found_digits, ScalingRule::none};
}

TrainSetup::Result TrainSetup::load_frozen_model(ModelDescription description) const {
  if (precision_.arithmetic()) {
    fail("{}: a frozen model learns only in integers; for {}, give the model that it was made from",
         net, to_string(*precision_.arithmetic()));
  }
  if (precision_.are_any_given() || room_ || init_ || scaling_.are_given() ||
      scaling_rule_.value_or(ScalingRule::none) != ScalingRule::none) {
    throw UsageError(net +
                     ": a frozen model keeps its grids, widths and scaling; leave out the options "
                     "that set them, or give the model that it was made from");
  }
  FrozenModel model = detail::about(net, [&] {
    FrozenModel chosen = fixed_.empty()
                             ? FrozenModel(description)
                             : detail::with_fixed(FrozenModel(description), fixed_layers());
    detail::plan_learning(detail::graph_of(chosen));  // for its refusals, before the data is read
    return chosen;
  });
  const Shape answers = detail::answer_shape(model);
  Data data = open_data(
      data_path, load_options(model.input_shape(), Model(description, net).load_options().model,
                              answers.size()));
  detail::check_data(data, model.input_shape(), answers, model.info().task);
  ModelInfo info = model.info();
  const bool found_digits = choose_preparation(description, data, info);
  description = model.describe();
  detail::write_info(info, description);
  apply_limit(data);
  return {FrozenModel(description), std::move(data), found_digits, ScalingRule::none};
}

LoadOptions TrainSetup::load_options(std::optional<Shape> input, const ModelInfo& info,
                                     int outputs) const {
  return table_.applied_to({.hold_out = hold_out_,
                            .seed = static_cast<uint64_t>(seed.value_or(1)),
                            .input = input,
                            .model = info,
                            .outputs = outputs,
                            .text_as_categories = true});
}

bool TrainSetup::choose_preparation(const ModelDescription& description, const Data& data,
                                    ModelInfo& info) const {
  const bool detects =
      prepare_ ? prepare_ == Prepare::automatic : !description.options.contains("prepare");
  if (detects) info.prepare = detect_preparation(data.train);
  return detects && info.prepare == Preparation::digits;
}

void TrainSetup::apply_limit(Data& data) const {
  if (limit_ && *limit_ < data.train.size()) data.train = data.train.first(*limit_);
}

std::vector<std::string> TrainSetup::fixed_layers() const {
  return fixed_.empty() || fixed_ == "none" ? std::vector<std::string>{} : split_at(fixed_, ",");
}

// The flags that must be in place before the weights are drawn, or the data is read.
ModelDescription TrainSetup::with_flags(ModelDescription description) const {
  if (init_) detail::set_initializer(description, *init_);
  if (seed && !description.frozen) description.options["seed"] = *seed;
  if (task_) description.options["task"] = name_of(*task_, detail::task_names);
  if (prepare_ && prepare_ != Prepare::automatic) {
    description.options["prepare"] = name_of(*prepare_, prepare_names);
  }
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
      fail("nothing is left to train; add or free a layer with weights");
    }
    return network;
  });
}

}  // namespace tiny::command
