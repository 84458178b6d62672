#include "layer_list.h"

#include <algorithm>
#include <numeric>

#include "../../../../kernels/base/limits.h"
#include "../../../../layers/describe/catalog.h"
#include "../../../files/disk.h"

namespace tiny::detail::exchange {
namespace {

bool are_all(const std::vector<float>& values, float number) {
  return std::count(values.begin(), values.end(), number) == std::ssize(values);
}

// Whether the list is 0, 1, 2... up to count - 1.
bool counts_up(const Ints& list, int64_t count) {
  return std::ssize(list) == count && list == walk({count}, {1});
}

// Whether the list rises in equal steps.
bool rises_evenly(const Ints& list) {
  return list.size() == 1 ||
         (list[1] > list[0] && list == walk({std::ssize(list)}, {list[1] - list[0]}, list[0]));
}

// Finds the nested loops that visit these indices, if they visit each of `size` values once.
std::optional<Shuffle> shuffle_of(const Ints& indices, int64_t size) {
  Ints sorted = indices, sizes, strides;
  std::sort(sorted.begin(), sorted.end());
  if (!counts_up(sorted, size) || indices[0] != 0) return {};
  for (int64_t block = 1; block < size; block *= sizes[0]) {
    int64_t count = 2;
    while (block * count < size && indices[block * count] == indices[block] * count) ++count;
    sizes.insert(sizes.begin(), count);
    strides.insert(strides.begin(), indices[block]);
    if (sizes.size() > 3) return {};  // a sample has only three axes
  }
  return walk(sizes, strides) == indices ? std::optional(Shuffle::of(sizes, strides))
                                         : std::nullopt;
}

// Whether a copy of the layer can keep only some of its filters.
bool has_separate_filters(const DraftLayer& layer) {
  const LayerDescription& description = layer.description;
  return description.kind == "fc" ||
         (description.kind == "conv" && description.options.at("groups") == OptionValue(1));
}

std::vector<float>& floats_in(Array& array) { return std::get<std::vector<float>>(array.values); }

}  // namespace

LayerList::LayerList(Shape input, int64_t room) : layers_{{.shape = input}}, room_(room) {}

int64_t LayerList::room() const { return std::min(room_, max_traced_size); }

void LayerList::reserve(const Ints& dims) {
  if (count_of(dims) > room()) {
    fail(
        "its tensor of size {} is over the limit for importing; export the model with a batch of "
        "1, or with fewer steps",
        shown(dims));
  }
  room_ -= count_of(dims);
}

int LayerList::add(DraftLayer layer) {
  if (std::ssize(layers_) > 4 * max_layers)
    fail("a network may have at most {} layers", max_layers);
  layer.node = node;
  layer.description.name.clear();
  layer.layer = nullptr;  // it belonged to another draft
  layers_.push_back(std::move(layer));
  return static_cast<int>(layers_.size()) - 1;
}

// Several nodes may need the same changed copy. They share it.
int LayerList::add_once(DraftLayer layer) {
  layer.description.name.clear();
  for (int i = 1; i < std::ssize(layers_); ++i) {
    const DraftLayer& other = layers_[i];
    if (other.inputs == layer.inputs && other.description == layer.description &&
        other.weights == layer.weights && other.bias == layer.bias) {
      return i;
    }
  }
  return add(std::move(layer));
}

int LayerList::add_draft(const Draft& draft, int input, const Activation& output) {
  std::vector<int> indices = {input};
  for (DraftLayer layer : std::span(draft.layers()).subspan(1)) {
    for (int& index : layer.inputs) index = indices[index];
    indices.push_back(layer.moves_codes() ? add_once(std::move(layer)) : add(std::move(layer)));
  }
  return indices[output.layer];
}

int LayerList::reshaped(int layer, Shape shape) {
  if (layers_[layer].description.kind == "reshape") layer = layers_[layer].inputs[0];
  if (layers_[layer].shape == shape) return layer;
  return add_once({.description = Reshape(shape), .inputs = {layer}, .shape = shape});
}

int LayerList::add_fixed(int input, const LayerDescription& convolution, Shape shape,
                         Tensor weights, std::vector<double> bias) {
  return add_once({.description = convolution,
                   .inputs = {input},
                   .shape = shape,
                   .weights = std::move(weights),
                   .bias = std::move(bias),
                   .is_line = true});
}

int LayerList::add_line(int input, std::vector<float> factors, const std::vector<float>& offsets,
                        Padding padding) {
  Shape shape = layers_[input].shape;
  shape.width += padding.left + padding.right;
  const int channels = shape.channels;
  return add_fixed(
      input, Conv2d({.filters = channels, .kernel = 1, .padding = padding, .groups = channels}),
      shape, Tensor({channels}, std::move(factors)), {offsets.begin(), offsets.end()});
}

// Output value i is the layer's value indices[i]. That is a transpose, or it cuts a picture into
// patches. A convolution cuts the patches: each filter has a single weight of 1.
int LayerList::rearranged(int layer, const Ints& indices, Shape shape) {
  const Shape from = layers_[layer].shape;
  if (const std::optional<Shuffle> shuffle = shuffle_of(indices, from.size())) {
    Draft draft(from, false);
    const Activation moved = draft.shaped({.dims = {1, from.size()}, .shuffle = *shuffle}, shape);
    return add_draft(draft, layer, moved);
  }
  const int steps = shape.pixels();
  Size patch = 1;
  for (int c = 0; c < shape.channels; ++c) {
    const auto pixel = static_cast<int>(indices[c * steps] % from.pixels());
    patch = {std::max(patch.height, pixel / from.width + 1),
             std::max(patch.width, pixel % from.width + 1)};
  }
  const Shape patches{shape.channels, from.height / patch.height, from.width / patch.width};
  const Ints corners =
      walk({patches.height, patches.width}, {int64_t{patch.height} * from.width, patch.width});
  bool fits = patches.pixels() == steps;
  for (int64_t i = 0; fits && i < std::ssize(indices); ++i) {
    fits = indices[i] == indices[i - i % steps] + corners[i % steps];
  }
  if (!fits)
    fail("its input repeats or reorders a layer's values in a way that tiny cannot follow");
  reserve({shape.channels, from.channels, patch.height, patch.width});
  Tensor weights({shape.channels, from.channels, patch.height, patch.width});
  for (int c = 0; c < shape.channels; ++c) {
    const auto index = static_cast<int>(indices[c * steps]);
    weights(c, index / from.pixels(), index % from.pixels() / from.width, index % from.width) = 1;
  }
  return add_fixed(layer, Conv2d({.filters = shape.channels, .kernel = patch, .stride = patch}),
                   patches, std::move(weights));
}

// If the layer has weights, the selection is folded into a copy of it. So one linear layer for the
// queries, the keys and the values becomes three layers, and each of them gets its own grid.
int LayerList::selected(int layer, const Selection& selection) {
  const auto& [channels, factors, offsets] = selection;
  const Shape from = layers_[layer].shape;
  const auto count = static_cast<int>(channels.size());
  const bool keeps_all = counts_up(channels, from.channels), adds = !are_all(offsets, 0);
  if (keeps_all && are_all(factors, 1) && !adds) return layer;

  DraftLayer copy = layers_[layer];
  LayerDescription& description = copy.description;
  if (description.kind == "embedding" && keeps_all && !description.arrays.contains("positions")) {
    std::vector<float>& table = floats_in(description.arrays.at("weight"));
    reserve({std::ssize(table)});
    for (size_t i = 0; i < table.size(); ++i) {
      table[i] = table[i] * factors[i % count] + offsets[i % count];
    }
    return add_once(std::move(copy));
  }
  copy.shape.channels = count;
  if (copy.weights.empty() || (!keeps_all && !has_separate_filters(copy)) ||
      (adds && description.kind == "rmsnorm")) {
    if (keeps_all) return add_line(layer, factors, offsets);
    reserve({count, from.channels});
    Tensor weights({count, from.channels});
    for (int c = 0; c < count; ++c) weights(c, static_cast<int>(channels[c])) = factors[c];
    return add_fixed(layer, Conv2d({.filters = count, .kernel = 1}), copy.shape, std::move(weights),
                     {offsets.begin(), offsets.end()});
  }
  const DraftLayer& original = layers_[layer];
  const Shape filter = original.weights.dims().sample();
  reserve({count, filter.size()});
  copy.weights = Tensor(batch_of(count, filter));
  copy.bias.clear();
  for (int c = 0; c < count; ++c) {
    for (int i = 0; i < filter.size(); ++i) {
      copy.weights[c * filter.size() + i] =
          original.weights[channels[c] * filter.size() + i] * factors[c];
    }
    if (!adds && original.bias.empty()) continue;
    const double bias = original.bias.empty() ? 0 : original.bias[channels[c]];
    copy.bias.push_back(bias * factors[c] + offsets[c]);
  }
  if (!keeps_all) description.options[description.kind == "fc" ? "units" : "filters"] = count;
  return add_once(std::move(copy));
}

// Keeps only these steps, and puts steps of zeros around them.
int LayerList::with_steps(int layer, const Ints& steps, Padding padding) {
  const Shape from = layers_[layer].shape;
  const bool keeps_all = counts_up(steps, from.pixels()), pads = padding.left + padding.right > 0;
  if (keeps_all && !pads) return layer;
  layer = reshaped(layer, {from.channels, 1, from.pixels()});
  if (!keeps_all) {
    const auto count = static_cast<int>(steps.size());
    Slice slice({0, 0, static_cast<int>(steps[0])}, {from.channels, 1, count});
    if (count > 1 && steps[1] > steps[0] + 1) {
      slice.options["step"] = std::vector{1, 1, static_cast<int>(steps[1] - steps[0])};
    }
    layer = add_once({.description = slice, .inputs = {layer}, .shape = {from.channels, 1, count}});
  }
  return pads ? add_line(layer, std::vector<float>(from.channels, 1), {}, padding) : layer;
}

// Gives each value a factor and an offset of its own. An embedding can hold such offsets as its
// positions. Elsewhere each value becomes a channel, so that a fixed layer can do the work.
int LayerList::with_positions(int layer, std::vector<float> factors,
                              const std::vector<float>& offsets) {
  const Shape shape = layers_[layer].shape;
  const LayerDescription& description = layers_[layer].description;
  if (description.kind != "embedding" || description.arrays.contains("positions") ||
      !are_all(factors, 1)) {
    const int flat = reshaped(layer, checked_shape(shape.size(), 1, 1));
    return reshaped(add_line(flat, std::move(factors), offsets), shape);
  }
  std::vector<float> rows;
  for (const int64_t place : walk({shape.width, shape.channels}, {1, shape.width})) {
    rows.push_back(offsets[place]);
  }
  DraftLayer copy = layers_[layer];
  reserve({copy.description.arrays.at("weight").dims[0], shape.channels});
  copy.description.options["positions"] = true;
  copy.description.arrays["positions"] = {{shape.width, shape.channels}, std::move(rows)};
  return add_once(std::move(copy));
}

int LayerList::computing(const Traced& x, const Layout& layout) {
  reserve(x.dims);
  const Shape wanted = checked_shape(layout.channels, 1, layout.steps);
  const std::vector<Formula> values = one_sample(x, layout);
  const auto at = [&](int channel, int step) { return values[channel * wanted.width + step]; };

  // Constant steps at either end, such as a class token, begin as zeros.
  int first = 0, end = wanted.width;
  while (first < end && at(0, first).is_constant()) ++first;
  while (first < end && at(0, end - 1).is_constant()) --end;
  if (first == end) fail("its input has a channel that does not depend on the model's input");
  Padding padding = 0;
  padding.left = first;
  padding.right = wanted.width - end;

  Ints indices;
  bool has_positions = end - first < wanted.width, has_even_factors = true;
  for (int c = 0; c < wanted.channels; ++c) {
    for (int step = 0; step < wanted.width; ++step) {
      const Formula value = at(c, step);
      if (value.has_two_terms()) {
        fail(
            "its input adds two values of one layer, which tiny supports only as the rotary "
            "positions of an attention");
      }
      if (value.is_constant() != (step < first || step >= end)) {
        fail("its input has constants among a layer's values; tiny puts them only at the ends");
      }
      if (value.is_constant()) continue;
      if (value.first.index >= layers_[x.layer].shape.size()) fail("it reads beyond its input");
      indices.push_back(value.first.index);
      has_even_factors &= value.first.factor == at(c, first).first.factor;
      has_positions |= value.offset != at(c, first).offset;
    }
  }

  int layer = x.layer;
  const int count = end - first, layer_steps = layers_[layer].shape.pixels();
  Selection selection;
  Ints steps(count);
  for (int step = 0; step < count; ++step) steps[step] = indices[step] % layer_steps;
  for (int c = 0; c < wanted.channels; ++c) {
    selection.channels.push_back(indices[c * count] / layer_steps);
    selection.factors.push_back(has_even_factors ? at(c, first).first.factor : 1);
    selection.offsets.push_back(has_even_factors && !has_positions ? at(c, first).offset : 0);
  }
  bool keeps_axes = rises_evenly(steps);
  for (int64_t i = 0; keeps_axes && i < std::ssize(indices); ++i) {
    keeps_axes = indices[i] == selection.channels[i / count] * layer_steps + steps[i % count];
  }
  if (!keeps_axes) {
    layer = rearranged(layer, indices, {wanted.channels, 1, count});
    selection.channels = walk({wanted.channels}, {1});
    steps = walk({count}, {1});
  }
  layer = with_steps(selected(layer, selection), steps, padding);
  if (has_even_factors && !has_positions) return layer;

  std::vector<float> factors, offsets;
  for (const Formula& value : values) {
    factors.push_back(has_even_factors ? 1 : value.first.factor);
    offsets.push_back(value.offset);
  }
  return with_positions(layer, std::move(factors), offsets);
}

ModelDescription LayerList::describe(int output) const {
  std::vector<bool> is_read(output + 1);
  is_read[output] = true;
  for (int i = output; i > 0; --i) {
    for (const int input : layers_[i].inputs) is_read[input] = is_read[input] || is_read[i];
  }
  Draft draft(layers_[0].shape, false);
  std::vector<Activation> outputs(output + 1, {.dims = {1, layers_[0].shape.size()}});
  int fixed_layers = 0;
  for (int i = 1; i <= output; ++i) {
    if (!is_read[i]) continue;
    const DraftLayer& layer = layers_[i];
    LayerDescription description = layer.description;
    if (layer.is_line) description.name = fmt::format("fixed{}", ++fixed_layers);
    std::vector<Activation> inputs;
    inputs.reserve(layer.inputs.size());
    for (const int input : layer.inputs) inputs.push_back(outputs[input]);
    outputs[i] = about(layer.node, [&] { return draft.add(description, inputs); });
    draft[outputs[i]].weights = layer.weights;
    draft[outputs[i]].bias = layer.bias;
    draft[outputs[i]].is_line = layer.is_line;
  }
  ModelDescription model = draft.describe(outputs[output], layers_[output].shape);
  for (LayerDescription& layer : model.layers) {
    if (layer.kind == "rmsnorm") layer.options.erase("bias");  // it has weights, but no such option
  }
  return model;
}

}  // namespace tiny::detail::exchange
