// A fully connected layer, one sample at a time, with weights that are not packed. If the weights
// change after every sample, packing them would take longer than multiplying.
#pragma once

#include "kernel.h"

namespace tiny::detail::tiled {

// Sample n's codes minus their zero point, in the C, H, W order of the weights.
void centre_in_planes(Images<uint8_t> images, int n, int16_t* centred);

// For a dense convolution with symmetric weights, whose sums are narrow.
std::unique_ptr<WeightedSums<uint8_t>> plan_matrix_vector(const Convolution& conv,
                                                          Direction direction);

}  // namespace tiny::detail::tiled
