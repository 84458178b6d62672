// How many bits and bytes the weights of each layer take.
#pragma once

#include <algorithm>
#include <bit>

#include "../../kernels/quantize/packing.h"
#include "../../layers/core/weight_groups.h"
#include "frozen.h"
#include "graph.h"

namespace tiny::detail {

// Both numbers are 0 for a layer that multiplies by no weights. `bytes` counts the packed codes and
// the factors of their groups, but no scales and no biases.
struct WeightSize {
  int bits = 0;
  int64_t bytes = 0;

  void add(int width, int64_t weights, int64_t groups) {
    bits = std::max(bits, width);
    const int64_t of_codes = width > 8 ? weights * 4 : Packing::of(1, 1 << width).bytes(weights);
    bytes += of_codes + Packing::of(1, most_group_factor).bytes(groups);
  }
};

// The arrays of a layer that become codes when the layer is frozen.
inline std::vector<const Layer::Slot*> weight_slots(const Link& link) {
  std::vector<const Layer::Slot*> slots;
  for (const Layer::Slot& slot : link.layer->slots) {
    if ((link.kind->is_linear || link.kind->reads_tokens) && !slot.is_list) slots.push_back(&slot);
  }
  return slots;
}

// A layer in float has 32 bits. Any other layer has the size that freezing will give it.
inline std::vector<WeightSize> weight_sizes(const Network& network) {
  const Graph& graph = graph_of(network);
  std::vector<WeightSize> sizes(graph.wiring.size() - 1);
  for (int i = 1; i < graph.wiring.size(); ++i) {
    const Arithmetic arithmetic = graph.nodes[i].arithmetic.value_or(graph.precision.arithmetic);
    for (const Layer::Slot* slot : weight_slots(graph.wiring[i])) {
      OptionReader options(graph.wiring[i].options);
      const WeightRule rule = OwnWidth(options).rule(graph.precision);
      const int bits = arithmetic == Arithmetic::float32 ? 32 : rule.bits;
      const int row = slot->dims.sample().size();
      const int groups = bits <= 4 && rule.cuts(row) ? (row - 1) / rule.group_size + 1 : 0;
      sizes[i - 1].add(bits, slot->dims.size(), int64_t{groups} * slot->dims.n);
    }
  }
  return sizes;
}

// A frozen layer stores no bit width, so this finds the smallest width that holds its codes.
inline std::vector<WeightSize> weight_sizes(const FrozenModel& model) {
  const ModelDescription description = model.describe();
  std::vector<WeightSize> sizes(description.layers.size());
  const auto width_of = [](const auto& codes) {
    const auto [low, high] = std::minmax_element(codes.begin(), codes.end());
    const auto span = static_cast<unsigned>(static_cast<int>(*high) - static_cast<int>(*low));
    return std::max(2, static_cast<int>(std::bit_width(span)));
  };
  for (int i = 0; i < std::ssize(sizes); ++i) {
    const Arrays& arrays = description.layers[i].arrays;
    for (const Layer::Slot* slot : weight_slots(wiring_of(model)[i + 1])) {
      const auto factors = arrays.find(slot->name + "_factor");
      const int64_t groups =
          factors == arrays.end() ? 0 : int64_t{factors->second.dims[0]} * factors->second.dims[1];
      sizes[i].add(std::visit(width_of, arrays.at(slot->name).values), slot->dims.size(), groups);
    }
  }
  return sizes;
}

}  // namespace tiny::detail
