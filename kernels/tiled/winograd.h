#pragma once

#include "../convolution.h"

namespace tiny::detail::tiled {

// Whether Winograd's method is exact for this convolution, and faster than the direct one.
bool suits_winograd(const Convolution& conv, Direction direction, bool symmetric);

std::unique_ptr<WeightedSums<uint8_t>> plan_winograd(const Convolution& conv, Direction direction,
                                                     const Isa& isa);

}  // namespace tiny::detail::tiled
