// A layer as plain data: a kind, named options and named arrays. Model files, network files,
// summaries and exporters all work from this. docs/layers.md lists what each kind holds.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "../kernels/window.h"

namespace tiny {

using IntegerLists = std::vector<std::vector<int>>;
using OptionValue =
    std::variant<bool, int64_t, double, std::string, std::vector<int>, IntegerLists>;
using Options = std::map<std::string, OptionValue, std::less<>>;

// Numbers in row-major order.
struct Array {
  std::vector<int> dims;
  std::variant<std::vector<float>, std::vector<uint8_t>, std::vector<int8_t>, std::vector<int32_t>>
      values;

  bool operator==(const Array&) const = default;
};
using Arrays = std::map<std::string, Array, std::less<>>;

struct LayerDescription {
  std::string kind = {};
  Options options = {};
  std::string name = {};                 // empty: numbered by kind, as conv1, conv2...
  std::vector<std::string> inputs = {};  // empty: the layer before; "input": the network's input
  Arrays arrays = {};                    // empty: fresh weights

  bool operator==(const LayerDescription&) const = default;
};

// Reads a layer's options, checking each one's type and bounds. It remembers what was asked for:
// that is how a layer's description is complete, and how a misspelt option is noticed.
class OptionReader {
 public:
  explicit OptionReader(const Options& given) : given_(given) {}

  bool has(std::string_view name);
  bool flag(std::string_view name, bool otherwise);
  int64_t integer(std::string_view name, int64_t otherwise, int64_t min, int64_t max);
  int count(std::string_view name);  // a positive number that must be given
  double real(std::string_view name, double otherwise, double min = -1e30, double max = 1e30);
  std::string text(std::string_view name, std::string_view otherwise);
  int choice(std::string_view name, std::span<const std::string_view> words, int otherwise = 0);
  Size size(std::string_view name);  // must be given
  Size size(std::string_view name, Size otherwise, int min = 1);
  Padding padding(std::string_view name);
  std::vector<int> list(std::string_view name);  // must be given
  IntegerLists lists(std::string_view name);     // empty if not given

  // Every option that was read, defaults included. Throws if one was unknown or missing.
  Options finish();

 private:
  const OptionValue* find(std::string_view name, bool required = false);
  template <class Value>
  Value read(std::string_view name, Value otherwise, std::string_view expected);

  const Options& given_;
  Options read_;
  std::vector<std::string> known_;
  std::string missing_;
};

namespace detail {
OptionValue as_option(Size size);
OptionValue as_option(const Padding& padding);
}  // namespace detail

}  // namespace tiny
