// With a straight map, most values of some columns would share only a few codes. Such a column gets
// a bent map. docs/scaling.md has the rules and examples.
#pragma once

#include "../model/scaling_map.h"

namespace tiny::detail {

// Returns the bend for a column with these training values. It is empty if a straight line is good
// enough.
Bend learn_bend(std::vector<float> values);

}  // namespace tiny::detail
