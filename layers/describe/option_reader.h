#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "../../kernels/base/window.h"
#include "description.h"

namespace tiny {

// Reads a layer's options, and checks the type and the limits of each. It remembers which options
// the layer asked for. So it can list them all with their defaults, and it can report a given
// option that the layer never asked for, such as a misspelt one.
class OptionReader {
 public:
  explicit OptionReader(const Options& given) : given_(given) {}
  explicit OptionReader(const Options&& given) = delete;  // it keeps a reference

  // In these functions, `otherwise` is the default, which is returned if the option is not given.
  bool has(std::string_view name);
  bool flag(std::string_view name, bool otherwise);
  int64_t integer(std::string_view name, int64_t otherwise, int64_t min, int64_t max);
  int count(std::string_view name);  // a positive number that must be given
  double real(std::string_view name, double otherwise, double min = -1e30, double max = 1e30);
  std::string text(std::string_view name, std::string_view otherwise);
  // The option must be one of `words`. Returns its index in that list.
  int choice(std::string_view name, std::span<const std::string_view> words, int otherwise = 0);
  Size size(std::string_view name);  // must be given
  Size size(std::string_view name, Size otherwise, int min = 1);
  Padding padding(std::string_view name);
  std::vector<int> list(std::string_view name);  // must be given
  IntegerLists lists(std::string_view name);     // empty if not given

  // Returns every option that was read, including the defaults. Throws if an unknown option was
  // given or a required option was missing. The network calls this after it has made the layer.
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
