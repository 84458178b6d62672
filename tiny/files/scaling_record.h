// A scaling as named arrays in a recipe's record.
#pragma once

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

// The arrays' names begin with `prefix`.
inline void write_scaling(const Scaling& scaling, const std::string& prefix, Arrays& arrays) {
  if (!scaling.mean.empty()) arrays[prefix + "mean"] = list_of(scaling.mean);
  if (!scaling.deviation.empty()) arrays[prefix + "deviation"] = list_of(scaling.deviation);
}

inline Scaling take_scaling(Arrays& arrays, const std::string& prefix) {
  return {take_list<float>(arrays, prefix + "mean"),
          take_list<float>(arrays, prefix + "deviation")};
}

}  // namespace tiny::detail
