// Expresses a bend with operators that every format has. A piecewise-linear function is a sum with
// one term for each piece:
//
//   bend(x) = base + the sum of (min(max(x, low), high) - start) / width * rise
//
// The slope is in two factors, because over a gap as wide as 1e38 it is too small for a float.
#pragma once

#include "../../model/scaling_map.h"

namespace tiny::detail::exchange {

struct BendSum {
  int pieces = 1;  // for each bend; a shorter bend is padded with pieces whose rise is 0
  std::vector<float> low = {}, high = {}, start = {}, width = {}, rise = {};  // bends x pieces
  std::vector<float> base = {};                                               // one for each bend
};

// With `inverse`, the sum describes the functions that undo the bends.
BendSum sum_for(const std::vector<Bend>& bends, bool inverse);

}  // namespace tiny::detail::exchange
