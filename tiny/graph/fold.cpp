// A picture's scaling as layers of its frozen model.
#include <algorithm>

#include "../../layers/linear.h"
#include "../model/inputs.h"
#include "../model/scaling.h"
#include "frozen_graph.h"

namespace tiny::detail {
namespace {

// The user's values that the codes of all channels stand for, and 0.
Range user_range(const Scaling& scaling, const Quantization& scaled) {
  Range whole;
  for (int64_t i = 0; i < std::ssize(scaling.mean); ++i) {
    const Unit unit = unit_of(scaling, i);
    const auto end = [&](float value) {
      return static_cast<float>(std::clamp(unit.to_user(value), -1e30, 1e30));
    };
    whole = {std::min(whole.min, end(scaled.range().min)),
             std::max(whole.max, end(scaled.range().max))};
  }
  return whole;
}

// Where the recipe does not say, the input's range shows whether it takes pixels.
bool takes_scaled_pixels(const FrozenGraph& graph, float white) {
  const Recipe& recipe = graph.info.recipe;
  if (graph.outer_input.empty() || !graph.outer_input.bends.empty()) return false;
  if (recipe.kind != InputKind::unknown) return recipe.kind == InputKind::pixels;
  const Range range = user_range(recipe.input, graph.grid(0));
  return is_picture(graph.wiring[0].shape) && range.min > -white / 4 && range.max > white / 2 &&
         range.max < white * 5 / 4;
}

std::string unused_name(const ModelDescription& model, std::string name) {
  const auto has_it = [&](const LayerDescription& layer) { return layer.name == name; };
  while (std::any_of(model.layers.begin(), model.layers.end(), has_it)) name += "_";
  return name;
}

// Layers that give factor * x + offset for each channel or each value: a depthwise 1x1
// convolution. Merging that into the next layer's weights would be wrong at its padding, which
// must stand for the mean and not for 0.
std::vector<LayerDescription> rescaling(const std::string& name,
                                        const LinearLayer::RealWeights& line, Shape shape,
                                        const Quantization& from, const Quantization& to) {
  const int parts = line.weights.dims().n;
  std::vector<LayerDescription> layers;
  const auto add = [&](LayerDescription layer, std::string its_name, const Quantization& grid) {
    layer.name = std::move(its_name);
    write_grid(grid, layer.options);
    layers.push_back(std::move(layer));
  };
  LayerDescription conv = Conv2d({.filters = parts, .kernel = 1, .groups = parts});
  freeze_weights(line, from.scale, {}, conv);
  if (parts != shape.channels) add(Reshape(Shape{parts}), name + ".values", from);
  add(conv, name, to);
  if (parts != shape.channels) add(Reshape(shape), name + ".shape", to);
  return layers;
}

LinearLayer::RealWeights line_of(const Scaling& scaling, Shape shape, bool to_user) {
  const int parts = std::max(static_cast<int>(scaling.mean.size()), shape.channels);
  LinearLayer::RealWeights line{Tensor({parts}), std::vector<float>(parts)};
  for (int i = 0; i < parts; ++i) {
    const Unit unit = unit_of(scaling, shape, int64_t{i} * (shape.size() / parts));
    const double mean = unit.mean, deviation = unit.deviation;
    line.weights[i] = static_cast<float>(to_user ? deviation : 1 / deviation);
    line.bias[i] = static_cast<float>(to_user ? mean : -mean / deviation);
  }
  return line;
}

void fold_input(const FrozenGraph& graph, const Quantization& grid, ModelDescription& model) {
  const std::string name = unused_name(model, "scale_input");
  const auto layers = rescaling(name, line_of(model.recipe.input, model.input, false), model.input,
                                grid, graph.grid(0));
  for (LayerDescription& layer : model.layers) {
    std::replace(layer.inputs.begin(), layer.inputs.end(), std::string("input"),
                 layers.back().name);
  }
  model.layers.insert(model.layers.begin(), layers.begin(), layers.end());
  write_grid(grid, model.options);
  model.options["input_scaled_by"] = name;
}

void fold_output(const FrozenGraph& graph, ModelDescription& model) {
  const Quantization& scaled = graph.grid(graph.wiring.size() - 1);
  const Quantization grid = Quantization::of(user_range(model.recipe.output, scaled));
  const std::string name = unused_name(model, "scale_output");
  const Shape shape = graph.wiring.last().shape;
  const auto layers =
      rescaling(name, line_of(model.recipe.output, shape, true), shape, scaled, grid);
  model.layers.insert(model.layers.end(), layers.begin(), layers.end());
  model.options["output_scaled_by"] = name;
}

}  // namespace

FrozenModel with_scaling_folded(const FrozenModel& model) {
  const FrozenGraph& graph = graph_of(model);
  const float white = 255 / graph.info.pixel_divisor;
  if (!takes_scaled_pixels(graph, white)) return model;
  ModelDescription description = graph.description;
  fold_input(graph, Quantization::of({0, white}), description);
  const Scaling& output = graph.outer_output;
  if (graph.info.task == Task::reconstruct && !output.empty() && output.bends.empty()) {
    fold_output(graph, description);
  }
  return FrozenModel(description);
}

}  // namespace tiny::detail
