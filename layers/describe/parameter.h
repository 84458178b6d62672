#pragma once

#include <string>

#include "../../kernels/base/tensor.h"

namespace tiny {

// A tensor that training adjusts, such as a layer's weights. It is kept in float even if the
// network computes in int8, because one step's update is usually much smaller than the distance
// between two codes.
struct Parameter {
  std::string name = {};  // "conv1.weight"
  Tensor value = {};
  Tensor gradient = {};  // backward adds to it; an optimizer's step clears it
};

}  // namespace tiny
