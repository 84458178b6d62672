#include "draft.h"

#include <algorithm>

#include "../../../layers/describe/arrays.h"
#include "../../../layers/describe/catalog.h"
#include "../../model/inputs.h"

namespace tiny::detail::exchange {
namespace {

void store_real_weights(DraftLayer& layer) {
  if (layer.weights.empty()) return;
  LayerDescription& description = layer.description;
  description.arrays["weight"] = {listed(layer.weights.dims(), false),
                                  std::vector<float>(layer.weights.begin(), layer.weights.end())};
  description.options["bias"] = !layer.bias.empty();
  if (layer.is_line) description.options["trainable"] = false;
  if (!layer.bias.empty()) {
    description.arrays["bias"] = list_of(std::vector<float>(layer.bias.begin(), layer.bias.end()));
  }
}

// A graph does not store its task, so the task is guessed from the shapes.
std::string likely_task(const std::vector<DraftLayer>& layers, Shape output) {
  const Shape input = layers[0].shape;
  const LayerKind& last = *layers.back().kind;
  // A U-Net joins the layers of its two halves. If it gives three colours for three, it is more
  // likely to clean a picture than to segment it.
  const auto joins = [](const DraftLayer& layer) { return layer.kind == &concat_kind; };
  const bool is_unet = std::any_of(layers.begin(), layers.end(), joins) &&
                       (output.channels == 1 || output.channels != input.channels);
  if (is_picture(input) && output.height == input.height && output.width == input.width &&
      (is_unet || last.gives == Gives::distribution)) {
    return "segment";
  }
  if (output.size() == 1 && last.gives == Gives::probability) return "classify";
  if (output == input && (input.pixels() > 1 || input.size() >= least_picture)) {
    return "reconstruct";
  }
  return output.pixels() == 1 && output.channels > 1 ? "classify" : "regress";
}

}  // namespace

Shape shape_of(const Ints& dims) {
  if (dims.size() > 4) {
    fail("its tensor has {} dimensions, but tiny supports at most four: N, C, H and W",
         dims.size());
  }
  const auto size = [&](size_t axis) { return axis < dims.size() ? dims[axis] : 1; };
  return checked_shape(size(1), size(2), size(3));
}

Draft::Draft(Shape input, bool quantized)
    : is_quantized(quantized), wiring_(input, /*frozen=*/true) {
  layers_.push_back({.description = {.name = "input"}, .node = "the input", .shape = input});
}

Activation Draft::add(LayerDescription layer, const std::vector<Activation>& inputs, size_t rank) {
  DraftLayer added{.node = node};
  layer.inputs.clear();
  for (const Activation& input : inputs) {
    added.inputs.push_back(input.layer);
    layer.inputs.push_back(wiring_[input.layer].name);
  }
  const auto has_name = [&](const DraftLayer& other) { return other.description.name == name; };
  const bool is_free = !name.empty() && std::none_of(layers_.begin(), layers_.end(), has_name);
  const bool is_incidental = layer.kind == "reshape" || layer.kind == "transpose";
  if (!is_incidental && is_free) layer.name = name;
  if (layer.kind == "conv" && layer.name.empty() && name.empty()) {
    layer.name = fmt::format("conv{}", ++convolutions_);  // add_line numbers its own
  }
  wiring_.append(wiring_.connect(layer, [](OptionReader&) {}));
  added.kind = wiring_.last().kind;
  added.layer = wiring_.last().layer.get();
  layer.name = wiring_.last().name;
  added.description = std::move(layer);
  added.shape = wiring_.last().shape;
  if (!is_incidental) added.requantizing = requantizing;

  Activation output = added.moves_codes() ? inputs[0] : Activation{};
  output.layer = static_cast<int>(layers_.size());
  output.dims = {inputs[0].dims[0], added.shape.channels, added.shape.height, added.shape.width};
  output.dims.resize(rank);
  layers_.push_back(std::move(added));
  return output;
}

Activation Draft::add_elementwise(LayerDescription layer, const Activation& input) {
  Activation output = add(std::move(layer), {input});
  output.dims = input.dims;
  output.shuffle = input.shuffle;
  return output;
}

Activation Draft::add_line(const Activation& input, Padding padding) {
  const int channels = (*this)[input].shape.channels;
  Conv2d line({.filters = channels, .kernel = 1, .padding = padding, .groups = channels});
  line.name = fmt::format("fixed{}", ++lines_);
  Activation output = add(line, {input});
  (*this)[output].weights = Tensor({channels}, std::vector<float>(channels, 1));
  (*this)[output].is_line = true;
  return output;
}

DraftLayer& Draft::grid_owner(const Activation& value) {
  DraftLayer* layer = &(*this)[value];
  while (layer->moves_codes()) layer = &layers_[layer->inputs[0]];
  return *layer;
}

ModelDescription Draft::describe(const Activation& output, Shape shape) {
  // A model's output is the output of its last layer. If `output` comes from another layer, a
  // reshape that does nothing is added at the end.
  const Activation last = shaped(output, shape);
  if (last.layer == 0 || last.layer + 1 < std::ssize(layers_)) add(Reshape(shape), {last});
  ModelDescription model{.frozen = is_quantized, .input = layers_[0].shape};
  if (is_quantized) {
    freeze_layers(layers_);
    model.options = layers_[0].description.options;
  } else {
    std::for_each(layers_.begin(), layers_.end(), store_real_weights);
    model.options["arithmetic"] = std::string("float");  // it has no ranges yet
  }
  model.options["task"] = likely_task(layers_, shape);
  for (DraftLayer& layer : std::span(layers_).subspan(1)) {
    if (!is_quantized && find_custom(layer.description.kind)) {
      layer.description.options[own_kind] = false;
    }
    model.layers.push_back(std::move(layer.description));
  }
  return model;
}

}  // namespace tiny::detail::exchange
