#pragma once

#include "model.h"

namespace tiny::detail {

// The preset `unet`, which gives a score for each class at each pixel.
ModelDescription unet(Shape input, int classes);

}  // namespace tiny::detail
