#include "fitting.h"

#include <algorithm>
#include <map>
#include <set>

#include "../../kernels/base/fail.h"
#include "../../layers/describe/registry.h"
#include "../model/inputs.h"
#include "../model/model_options.h"
#include "../model/presets.h"
#include "../model/text.h"
#include "adopt.h"
#include "check.h"
#include "segmenting.h"

namespace tiny {
namespace detail {
namespace {

std::vector<int> long_sides_of(std::vector<int> sides) {
  std::erase(sides, 1);
  return sides;
}

bool has_channels_last(Shape samples, Shape input) {
  const auto sides = long_sides_of({samples.channels, samples.height, samples.width});
  return sides != long_sides_of({input.channels, input.height, input.width}) &&
         sides == long_sides_of({input.height, input.width, input.channels});
}

// Returns the samples' shape as a signal, whose channels are the shorter side. A table's row
// becomes one channel, even if loading has made a square of it.
Shape shape_for_conv1d(const Data& data) {
  const Shape shape = data.train.shape();
  const int shorter = std::min(shape.height, shape.width), longer = shape.pixels() / shorter;
  if (const auto& sound = data.recipe.sound; sound && shorter != longer) {
    return {sound->values_in_frame(), 1, sound->frames()};
  }
  const bool was_row =
      shorter == longer && shape.channels == 1 && input_kind_of(data) != InputKind::pixels;
  if (shape.pixels() == 1 || was_row) return {1, 1, shape.size()};
  if (shape.channels > 1 || shorter == 1 || shorter == longer) return shape;
  return {shorter, 1, longer};
}

std::set<int> labels_in(const Data& data) {
  std::set<int> labels;
  for (const Dataset* part : {&data.train, &data.test, &data.validation}) {
    labels.insert(part->labels().begin(), part->labels().end());
  }
  return labels;
}

void replace_labels(Data& data, const std::function<int(int)>& replacement) {
  for (Dataset* part : {&data.train, &data.test, &data.validation}) {
    std::vector<int> labels(part->labels().begin(), part->labels().end());
    for (int& label : labels) label = replacement(label);
    part->set_labels(std::move(labels));
  }
}

bool is_linear_layer(const LayerDescription& layer) {
  const LayerKind* kind = find_built_in(layer.kind);
  return kind && kind->is_linear;
}

// A new text model gets one row of its embedding, and one output, for each token of the text.
void fit_to_vocabulary(Network& network, int tokens) {
  const Wiring& wiring = wiring_of(network);
  if (tokens == 0 || wiring.size() < 2 || wiring[1].kind_name != "embedding" ||
      wiring.last().shape.channels == tokens || !network.info().classes.empty() ||
      !is_fresh(network)) {
    return;
  }
  ModelDescription model = network.describe();
  model.layers[0].options["tokens"] = int64_t{tokens};
  model.layers[0].arrays.clear();
  renew_last_layer(model, tokens);
  network = Network(model);
}

// The network learns masks from now on. For another number of classes, it gets a new last layer.
void fit_to_masks(Network& network, const Data& data, std::vector<Message>& notes) {
  check_segmenter(network.input_shape(), network.output_shape());
  if (network.info().task != Task::segment) {
    network.info().task = Task::segment;
    notes.emplace_back("the data has masks, so the model learns a class for each pixel");
  }
  const int before = answer_shape(network).channels, classes = count_mask_classes(data);
  if (classes == before) return;
  ModelDescription model = network.describe();
  const size_t last = renew_last_layer(model, classes);
  network = Network(model);
  notes.push_back(new_last_layer_in_words(model.layers[last], before, classes));
}

ModelDescription preset_for_masks(std::string_view name, const Data& data) {
  if (name != "unet") {
    fail("{} does not give a class for each pixel; use the preset unet for masks", name);
  }
  return preset(name, data.train.shape(), count_mask_classes(data));
}

}  // namespace

void set_initializer(ModelDescription& model, Initializer init) {
  for (LayerDescription& layer : model.layers) {
    if (is_linear_layer(layer) && layer.arrays.empty()) {
      layer.options["init"] = name_of(init, initializer_names);
    }
  }
}

std::optional<Shape> shape_as_signal(const Data& data) {
  const Shape shape = data.train.shape();
  const int shorter = std::min(shape.height, shape.width), longer = shape.pixels() / shorter;
  const bool is_narrow = shape.channels == 1 && shorter > 1 && shorter < least_side && longer >= 16;
  if (!is_narrow || data.recipe.sound || input_kind_of(data) == InputKind::pixels)
    return std::nullopt;
  return Shape{shorter, 1, longer};
}

bool can_reshape(Shape samples, Shape input) {
  const auto sides = long_sides_of({samples.channels, samples.height, samples.width});
  const auto wanted = long_sides_of({input.channels, input.height, input.width});
  return samples.size() == input.size() &&
         (sides == wanted || sides.size() <= 1 || wanted.size() <= 1 ||
          has_channels_last(samples, input));
}

void reshape_data(Data& data, Shape input) {
  for (Dataset* part : {&data.train, &data.test, &data.validation}) {
    const Shape shape = part->shape();
    if (part->empty() || shape == input || !can_reshape(shape, input)) continue;
    *part = part->reshaped(input, has_channels_last(shape, input));
  }
}

bool has_numbers_as_names(const Data& data, int outputs) {
  const std::set<int> labels = data.classes.empty() ? labels_in(data) : std::set<int>{};
  return outputs > 1 && std::ssize(labels) == outputs && *labels.rbegin() >= outputs;
}

void name_numbered_classes(Data& data) {
  std::map<int, int> places;
  for (const int number : labels_in(data)) {
    places[number] = static_cast<int>(data.classes.size());
    data.classes.push_back(std::to_string(number));
  }
  replace_labels(data, [&](int number) { return places[number]; });
}

bool has_names_among_outputs(const Data& data, int outputs) {
  int found = 0;
  for (int i = 0; i < outputs; ++i) found += contains(data.classes, std::to_string(i));
  return found > 0 && found == std::ssize(data.classes);
}

void number_named_classes(Data& data) {
  replace_labels(data, [&](int place) { return std::stoi(data.classes.at(place)); });
  data.classes.clear();
}

void widen_to(Network& network, int outputs) {
  if (answer_shape(network).size() >= outputs) return;
  ModelDescription model = network.describe();
  renew_last_layer(model, outputs);
  network = Network(model);
}

int outputs_for_new_last_layer(const ModelInfo& info, int outputs,
                               const std::function<bool()>& has_learned, const Data& data) {
  if (info.task != Task::classify || data.train.labels().empty()) return 0;
  if (data.classes.empty()) {  // the labels are numbers, and some may have no samples
    const bool has_more = info.classes.empty() && *labels_in(data).rbegin() >= outputs;
    return has_more && has_learned() ? count_classes(data) : 0;
  }
  const int classes = static_cast<int>(data.classes.size());
  const auto is_known = [&](const std::string& name) { return contains(info.classes, name); };
  // If the model knows all the classes, only their order can differ, and check_run reports that.
  if (std::all_of(data.classes.begin(), data.classes.end(), is_known) || classes < 2) return 0;
  const bool has_other_names = !info.classes.empty();
  return classes < outputs || ((classes > outputs || has_other_names) && has_learned()) ? classes
                                                                                        : 0;
}

size_t renew_last_layer(ModelDescription& model, int outputs) {
  std::vector<LayerDescription>& layers = model.layers;
  // A final softmax or sigmoid is removed. The loss applies a softmax itself, and a single sigmoid
  // works only for two classes.
  const auto only_presents = [](const LayerDescription& layer) {
    const LayerKind* kind = find_built_in(layer.kind);
    return kind && kind->only_presents();
  };
  while (!layers.empty() && only_presents(layers.back())) layers.pop_back();
  const auto last = std::find_if(layers.rbegin(), layers.rend(), is_linear_layer);
  if (last == layers.rend()) {
    fail("the data has {} classes, but the model has no layer with weights to change", outputs);
  }
  last->options[last->options.contains("units") ? "units" : "filters"] = int64_t{outputs};
  last->options.erase("trainable");
  std::for_each(layers.rbegin(), last + 1, [](LayerDescription& layer) { layer.arrays.clear(); });
  model.classes.clear();
  return layers.rend() - last - 1;
}

std::string new_last_layer_in_words(const LayerDescription& layer, int before, int outputs) {
  return fmt::format(
      "the model had {} for other classes, so its last layer, {}, is replaced by a new one for the "
      "data's {} classes",
      counted(before, "output"), data::excerpt(layer.name), outputs);
}

bool fit_to_data(Network& network, const Data& data, std::vector<Message>& notes) {
  ModelInfo& info = network.info();
  if (info.task == Task::generate) {
    fit_to_vocabulary(network, static_cast<int>(data.classes.size()));
    return false;
  }
  if (has_masks(data)) {
    fit_to_masks(network, data, notes);
    return false;
  }
  const Tensor& targets = data.train.targets();
  if (info.task == Task::reconstruct && !targets.empty()) {
    info.task = Task::regress;
    notes.emplace_back(
        "the data has targets, so the model learns to predict them, and not to reconstruct its "
        "input");
    // A trained autoencoder gives divided pixels, like its inputs, but these targets are undivided.
    const bool gives_pixels = input_kind_of(data) == InputKind::pixels && !is_fresh(network) &&
                              *std::max_element(targets.begin(), targets.end()) > 1;
    if (gives_pixels && info.recipe.output.empty())
      info.recipe.output = {{0}, {info.pixel_divisor}};
  }
  if (wiring_of(network).size() < 2) return false;
  const int before = answer_shape(network).size();
  const int outputs = outputs_for_new_last_layer(
      info, before, [&] { return !is_fresh(network); }, data);
  if (outputs == 0) return false;
  ModelDescription model = network.describe();
  const size_t last = renew_last_layer(model, outputs);
  network = Network(model);
  notes.push_back(new_last_layer_in_words(model.layers[last], before, outputs));
  return true;
}

}  // namespace detail

ModelDescription preset(std::string_view name, const Data& data, std::optional<Task> task) {
  using namespace detail;
  if (data.train.empty()) fail("the training data has no samples");
  if (name == "gpt" && task.value_or(Task::generate) != Task::generate) {
    fail("gpt is a text model, so its task is generate; choose another preset");
  }
  check_text_suits_task(name == "gpt" ? Task::generate : Task::classify, data);
  if (name == "gpt") return preset(name, data.train.shape(), count_classes(data));
  const Tensor& targets = data.train.targets();
  if (has_masks(data) || task == Task::segment || (name == "unet" && !task)) {
    return preset_for_masks(name, data);
  }
  if (!task) task = targets.empty() ? Network(preset(name)).info().task : Task::regress;
  const Shape input = name == "conv1d" ? shape_for_conv1d(data)
                      : name == "mlp"  ? shape_as_signal(data).value_or(data.train.shape())
                                       : data.train.shape();
  const int outputs = task == Task::classify  ? count_classes(data)
                      : task == Task::regress ? targets.dims().sample().size()
                                              : input.size();
  ModelDescription model =
      preset(name, input, name == "unet" ? std::max(outputs / input.pixels(), 1) : outputs);
  model.options["task"] = name_of(*task, task_names);
  if (const Shape gives = Network(model).output_shape(); gives.size() != outputs) {
    fail("{} gives {}, which does not suit the task {}; choose another preset", name,
         to_string(gives), name_of(*task, task_names));
  }
  return model;
}

}  // namespace tiny
