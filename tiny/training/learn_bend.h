// Where a straight line would leave most of a column's values only a few codes, its map is bent.
// docs/scaling.md has the rules with examples.
#pragma once

#include "../model/scaling_map.h"

namespace tiny::detail {

// The bend for a column that has these training values. It is empty if a straight line serves.
Bend learn_bend(std::vector<float> values);

}  // namespace tiny::detail
