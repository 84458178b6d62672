#pragma once

#include <map>

#include "../../kernels/base/fail.h"
#include "../../layers/core/weight_groups.h"
#include "network.h"
#include "wiring.h"

namespace tiny::detail {

// A copy in which these layers have a width of weights of their own.
inline Network with_widths(const Network& network, const std::map<std::string, int>& bits) {
  ModelDescription model = network.describe();
  std::vector<std::string_view> names;
  for (LayerDescription& layer : model.layers) {
    if (!wiring_of(network)[wiring_of(network).find(layer.name)].kind->is_linear) continue;
    names.push_back(layer.name);
    if (bits.contains(layer.name)) layer.options["weight_bits"] = int64_t{bits.at(layer.name)};
  }
  for (const auto& entry : bits) index_of("layer with weights", entry.first, names);
  return Network(model);
}

// Whether any layer has weights of under 8 bits.
inline bool has_narrow_weights(const Network& network) {
  for (const Link& link : wiring_of(network)) {
    OptionReader options(link.options);
    if (OwnWidth(options).rule(network.precision()).bits < 8) return true;
  }
  return false;
}

}  // namespace tiny::detail
