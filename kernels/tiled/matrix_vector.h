// A fully connected layer, one sample at a time, on weights that are read where they lie. Where
// they change after every sample, packing them would take longer than multiplying.
#pragma once

#include "kernel.h"

namespace tiny::detail::tiled {

// Sample n's codes less their zero point, in the C, H, W order of the weights.
void centre_in_planes(Images<uint8_t> images, int n, int16_t* centred);

// For a dense convolution with symmetric weights, whose sums are narrow.
std::unique_ptr<WeightedSums<uint8_t>> plan_matrix_vector(const Convolution& conv,
                                                          Direction direction);

}  // namespace tiny::detail::tiled
