// The functions of one value that are one layer here and one operator in ONNX. Both the importer
// and the exporter work from this list.
#pragma once

#include "graph.h"

namespace tiny::detail::exchange {

struct OnnxActivation {
  struct Setting {
    const char *option, *attribute;
    Attribute otherwise;  // ONNX's default: a float or a text
  };
  const char *kind, *op;
  std::vector<Setting> settings = {};
  int opset = 13;  // that an export needs
};

// Finds one by its `kind` or by its `op`. Returns null if there is none.
inline const OnnxActivation* find_activation(const char* OnnxActivation::*by,
                                             std::string_view name) {
  static const std::vector<OnnxActivation> all = {
      {"elu", "Elu", {{"alpha", "alpha", 1.0F}}},
      {"gelu", "Gelu", {{"approximate", "approximate", "none"}}, 20},
      {"hardsigmoid", "HardSigmoid", {{"slope", "alpha", 0.2F}, {"offset", "beta", 0.5F}}},
      {"hardswish", "HardSwish", {}, 14},
      {"leakyrelu", "LeakyRelu", {{"slope", "alpha", 0.01F}}},
      {"sigmoid", "Sigmoid"},
      {"tanh", "Tanh"},
  };
  for (const OnnxActivation& activation : all) {
    if (activation.*by == name) return &activation;
  }
  return nullptr;
}

}  // namespace tiny::detail::exchange
