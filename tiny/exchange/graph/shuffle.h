// The order in which a graph sees the values of a layer's sample.
#pragma once

#include <optional>

#include "constant.h"

namespace tiny::detail::exchange {

// The graph visits the values with nested loops over `sizes`. One step of a loop moves by that
// loop's stride in the layer's C, H, W order. For example, a graph with its channels last has the
// sizes {H * W, C} and the strides {1, H * W}. Neighbouring loops that act as one loop are merged.
// So both lists are empty if the two orders are the same.
struct Shuffle {
  Ints sizes = {}, strides = {};

  static Shuffle of(const Ints& sizes, const Ints& strides);
  bool empty() const { return sizes.empty(); }
  // Returns the strides that give the same order with loops over the sizes `others`. Returns
  // std::nullopt if one of those loops would span two of this shuffle's loops.
  std::optional<Ints> strides_over(const Ints& others) const;

  bool operator==(const Shuffle&) const = default;
};

inline Ints without_batch(const Ints& dims) { return {dims.begin() + 1, dims.end()}; }

}  // namespace tiny::detail::exchange
