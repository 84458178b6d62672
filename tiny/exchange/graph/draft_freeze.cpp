// The last step for a quantized graph. Other tools leave some operators in float, but every layer
// of a frozen model needs a grid. Such a layer gets a grid that covers all outputs that it can
// give.
#include <algorithm>
#include <cmath>

#include "../../../kernels/quantize/extremes.h"
#include "../../../layers/describe/arrays.h"
#include "../../../layers/linear.h"
#include "../../graph/frozen_graph.h"
#include "draft.h"

namespace tiny::detail::exchange {
namespace {

double bias_of(const DraftLayer& layer, int filter) {
  return layer.bias.empty() ? 0 : layer.bias[filter];
}

// Some graphs first normalize their input, and quantize only the result. The input's range is then
// found by applying the inverse of that normalization.
Quantization input_grid(const std::vector<DraftLayer>& layers) {
  const DraftLayer& first = layers[1];
  if (!first.is_line || !first.grid) throw LeftInFloat{layers[0].node};
  Range range;
  for (int c = 0; c < first.shape.channels; ++c) {
    if (first.weights[c] == 0) continue;
    for (const float end : {first.grid->range().min, first.grid->range().max}) {
      const auto value = static_cast<float>((end - bias_of(first, c)) / first.weights[c]);
      range = covering(range, {value, value});
    }
  }
  return Quantization::of(range);
}

Range possible_range(const DraftLayer& layer, const std::vector<Quantization>& inputs) {
  if (layer.kind->gives_probabilities()) return {0, 1};
  if (const auto range = layer.layer->possible_range(inputs)) return *range;
  // For a sum of many products, the widest possible range would give a grid that is far too coarse.
  if (!layer.is_line) throw LeftInFloat{layer.node};
  Range range;
  for (int c = 0; c < layer.shape.channels; ++c) {
    for (const float end : {inputs[0].range().min, inputs[0].range().max}) {
      const auto value = static_cast<float>(end * layer.weights[c] + bias_of(layer, c));
      range = covering(range, {value, value});
    }
  }
  return range;
}

Quantization implied_grid(const DraftLayer& layer, const std::vector<Quantization>& inputs) {
  if (layer.moves_codes() || layer.kind->clips || layer.kind->gives == Gives::averages ||
      (layer.kind == &table_kind && layer.description.arrays.empty())) {
    return inputs[0];
  }
  const Range range = possible_range(layer, inputs);
  return Quantization::of(
      {std::max(range.min, layer.bounds.min), std::min(range.max, layer.bounds.max)});
}

// Stores weights that the graph gave as codes, with the graph's own scales.
void store_codes(DraftLayer& layer, float input_scale) {
  const Dims dims = layer.weights.dims();
  std::vector<int> codes;
  std::vector<float> scales;
  std::vector<int32_t> zero_points, bias;
  for (int o = 0; o < dims.n; ++o) {
    const auto [scale, zero_point] = layer.weight_steps[o];
    for (const float weight : layer.weights.sample(o)) {
      codes.push_back(static_cast<int>(std::lrint(weight / scale)) + zero_point);
    }
    // The unit is computed in float, as in the graph. A bias that came as int32 then gets exactly
    // its old value.
    const float unit = input_scale * scale;
    const double units = bias_of(layer, o) == 0 ? 0 : std::nearbyint(bias_of(layer, o) / unit);
    if (!(std::abs(units) <= largest_foreign_bias)) {
      fail({fmt::format("{}: a bias of {} units of the accumulator is over the limit of 2^30",
                        layer.node, units),
            "; import the float model, and use ", Option{"calibrate"}});
    }
    bias.push_back(static_cast<int32_t>(units));
    scales.push_back(scale);
    zero_points.push_back(zero_point);
  }
  if (std::ssize(layer.weight_steps) ==
      std::count(layer.weight_steps.begin(), layer.weight_steps.end(), layer.weight_steps[0])) {
    scales.resize(1);
    zero_points.resize(1);
  }
  Arrays& arrays = layer.description.arrays;
  arrays["weight"] = {listed(dims, false), std::vector<uint8_t>(codes.begin(), codes.end())};
  if (layer.weight_type == Type::int8) {
    arrays["weight"].values = std::vector<int8_t>(codes.begin(), codes.end());
  }
  if (zero_points != std::vector<int32_t>(zero_points.size())) {
    arrays["weight_zero_point"] = list_of(std::move(zero_points));
  }
  arrays["weight_scale"] = list_of(std::move(scales));
  arrays["bias"] = list_of(std::move(bias));
}

void store_arrays(DraftLayer& layer, const Quantization& input, const Quantization& output) {
  LayerDescription& description = layer.description;
  if (!layer.weight_steps.empty()) {
    store_codes(layer, input.scale);
  } else if (!layer.weights.empty()) {
    freeze_weights({layer.weights, {layer.bias.begin(), layer.bias.end()}}, input.scale, {},
                   description);
  } else if (layer.kind == &table_kind && description.arrays.empty()) {
    std::vector<uint8_t> table(256);  // it only converts each code to the output's grid
    for (int code = 0; code < 256; ++code) table[code] = output.code(input.real(code));
    description.arrays["table"] = list_of(std::move(table));
  }
}

}  // namespace

void freeze_layers(std::vector<DraftLayer>& layers) {
  std::vector<Quantization> grids;
  for (DraftLayer& layer : layers) {
    std::vector<Quantization> inputs;
    inputs.reserve(layer.inputs.size());
    for (const int input : layer.inputs) inputs.push_back(grids[input]);
    const Quantization whole = layer.grid       ? *layer.grid
                               : inputs.empty() ? input_grid(layers)
                                                : implied_grid(layer, inputs);
    Quantization& grid = grids.emplace_back(whole);
    grid.min_code = whole.code(layer.bounds.min);
    grid.max_code = whole.code(layer.bounds.max);
    write_grid(grid, layer.description.options);
    if (layer.requantizing != Requantizing::once) {
      layer.description.options["rounding"] =
          detail::name_of(layer.requantizing, requantizing_names);
    }
    if (!inputs.empty()) store_arrays(layer, inputs[0], grid);
  }
}

}  // namespace tiny::detail::exchange
