#include <algorithm>

#include "../../layers/describe/arrays.h"
#include "../model/scaling.h"
#include "learn_scaling.h"

namespace tiny::detail {
namespace {

std::vector<float>& values_of(LayerDescription& layer, const char* name) {
  return std::get<std::vector<float>>(layer.arrays.at(name).values);
}

// Makes the layer take scaled inputs, as w * x = (w * deviation) * scaled + w * mean.
void rescale_product(LayerDescription& layer, const Scaling& scaling, Shape input, bool is_conv) {
  const std::vector<int> dims = layer.arrays.at("weight").dims;
  const int filters = dims[0], channels = dims[1], taps = dims[2] * dims[3];
  layer.options["bias"] = true;
  layer.arrays.try_emplace("bias", list_of(std::vector<float>(filters)));
  float* weight = values_of(layer, "weight").data();
  for (int o = 0; o < filters; ++o) {
    const int first_channel = is_conv ? o / (filters / (input.channels / channels)) * channels : 0;
    double bias = values_of(layer, "bias")[o];
    for (int i = 0; i < channels * taps; ++i, ++weight) {
      const Unit unit =
          unit_of(scaling, input, is_conv ? (first_channel + i / taps) * input.pixels() : i);
      bias += *weight * unit.mean;
      *weight = static_cast<float>(*weight * unit.deviation);
    }
    values_of(layer, "bias")[o] = static_cast<float>(bias);
  }
}

// weight * (x - m) = (weight * deviation) * (scaled - (m - mean) / deviation)
void rescale_batch_norm(LayerDescription& layer, const Scaling& scaling) {
  for (size_t c = 0; c < scaling.mean.size(); ++c) {
    values_of(layer, "weight")[c] *= scaling.deviation[c];
    float& mean = values_of(layer, "mean")[c];
    mean = (mean - scaling.mean[c]) / scaling.deviation[c];
  }
}

}  // namespace

std::optional<Network> with_input_scaling(const Network& network, const Dataset& data) {
  ModelDescription model = network.describe();
  const Wiring& wiring = wiring_of(network);
  // Only one layer may read the input, either directly or after a change of shape.
  const int first = wiring.size() > 2 && wiring[1].kind->gives == Gives::same_values ? 2 : 1;
  if (!model.recipe.input.empty() || first >= wiring.size()) return std::nullopt;
  const auto reads_early = [&](const Link& link) {
    return *std::min_element(link.inputs.begin(), link.inputs.end()) < first;
  };
  const Link& link = wiring[first];
  if (link.inputs[0] != first - 1 ||
      std::any_of(wiring.begin() + first + 1, wiring.end(), reads_early)) {
    return std::nullopt;
  }
  LayerDescription& layer = model.layers[first - 1];
  const auto is = [&](const LayerKind& kind, const char* option, const OptionValue& value) {
    return link.kind == &kind && layer.options.at(option) == value;
  };
  const bool is_fc = is(fully_connected_kind, "batch_dims", int64_t{1});
  const bool is_conv = is(conv_kind, "padding", std::vector<int>(4));
  const bool keeps_channels = is_conv || link.kind == &batch_norm_kind;
  const Shape shape = wiring[first - 1].shape;
  if (!is_fc && !(keeps_channels && (first == 1 || shape.pixels() == 1))) return std::nullopt;

  model.recipe.input = measure_input_scaling(
      data, network.info(), is_fc ? shape.size() : shape.channels, /*may_bend=*/false);
  if (link.kind == &batch_norm_kind) {
    rescale_batch_norm(layer, model.recipe.input);
  } else {
    rescale_product(layer, model.recipe.input, shape, is_conv);
  }
  return Network(model);
}

}  // namespace tiny::detail
