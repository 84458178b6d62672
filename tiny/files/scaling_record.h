// A scaling as named arrays in a recipe's record.
#pragma once

#include <algorithm>
#include <numeric>

#include "../../layers/describe/arrays.h"
#include "../model/scaling_map.h"

namespace tiny::detail {

// Removes the array from `arrays`, and returns its values. Empty if there is no such array.
template <class Value>
std::vector<Value> take_list(Arrays& arrays, const std::string& name) {
  const auto found = arrays.find(name);
  if (found == arrays.end()) return {};
  const std::vector<int>& dims = found->second.dims;
  std::vector<Value> values = read_array<Value>(arrays, name, {dims.empty() ? 1 : dims[0]});
  arrays.erase(found);
  return values;
}

// The arrays' names begin with `prefix`. The points of all bends stand one after the other, and
// "bend_sizes" says how many belong to each bend.
inline void write_scaling(const Scaling& scaling, const std::string& prefix, Arrays& arrays) {
  std::vector<int32_t> sizes;
  Bend all;
  for (const Bend& bend : scaling.bends) {
    sizes.push_back(static_cast<int32_t>(bend.from.size()));
    all.from.insert(all.from.end(), bend.from.begin(), bend.from.end());
    all.to.insert(all.to.end(), bend.to.begin(), bend.to.end());
  }
  const auto write = [&](const char* name, const auto& values) {
    if (!values.empty()) arrays[prefix + name] = list_of(values);
  };
  write("mean", scaling.mean);
  write("deviation", scaling.deviation);
  write("bend_sizes", sizes);
  write("bend_from", all.from);
  write("bend_to", all.to);
}

inline Scaling take_scaling(Arrays& arrays, const std::string& prefix) {
  Scaling scaling{take_list<float>(arrays, prefix + "mean"),
                  take_list<float>(arrays, prefix + "deviation")};
  const auto sizes = take_list<int32_t>(arrays, prefix + "bend_sizes");
  const auto from = take_list<float>(arrays, prefix + "bend_from");
  const auto to = take_list<float>(arrays, prefix + "bend_to");
  if (std::any_of(sizes.begin(), sizes.end(), [](int32_t size) { return size < 0; }) ||
      std::accumulate(sizes.begin(), sizes.end(), int64_t{0}) != std::ssize(from) ||
      to.size() != from.size()) {
    fail("\"{0}bend_sizes\" must add up to the length of \"{0}bend_from\" and of \"{0}bend_to\"",
         prefix);
  }
  int64_t at = 0;
  for (const int32_t size : sizes) {
    scaling.bends.push_back(
        {{from.begin() + at, from.begin() + at + size}, {to.begin() + at, to.begin() + at + size}});
    at += size;
  }
  return scaling;
}

}  // namespace tiny::detail
