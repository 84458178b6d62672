// A layer as plain data: a kind, named options and named arrays. Model files, network files,
// summaries and exporters all work from this. docs/layers.md lists what each kind holds.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace tiny {

using IntegerLists = std::vector<std::vector<int>>;
using OptionValue =
    std::variant<bool, int64_t, double, std::string, std::vector<int>, IntegerLists>;
using Options = std::map<std::string, OptionValue, std::less<>>;

// An array of numbers, such as a layer's weights, in row-major order.
struct Array {
  std::vector<int> dims;
  std::variant<std::vector<float>, std::vector<uint8_t>, std::vector<int8_t>, std::vector<int32_t>>
      values;

  bool operator==(const Array&) const = default;
};
using Arrays = std::map<std::string, Array, std::less<>>;

struct LayerDescription {
  std::string kind = {};  // the type of layer, such as "conv"
  Options options = {};
  // If this is empty, the layer is named after its kind: conv1, conv2 and so on.
  std::string name = {};
  // The names of the layers that it reads, or "input" for the network's input. If this is empty, it
  // reads the layer before it.
  std::vector<std::string> inputs = {};
  // Its weights and its range. If this is empty, the layer gets new random weights.
  Arrays arrays = {};

  bool operator==(const LayerDescription&) const = default;
};

}  // namespace tiny
