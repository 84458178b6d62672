// The tuned kernels. Each has a file of its own, and linear/choose_kernel.cpp picks among them.
#pragma once

#include "formats.h"
#include "kernel.h"

namespace tiny::detail::tiled {

// The tuned forward pass or input gradient of any convolution.
template <class Format>
std::unique_ptr<WeightedSums<typename Format::Value>> plan_direct(const Convolution& conv,
                                                                  Direction direction,
                                                                  const Isa& isa);

// The forward pass of a depthwise convolution, where the instruction set has Isa::depthwise_pairs.
std::unique_ptr<WeightedSums<uint8_t>> plan_depthwise(const Convolution& conv, bool symmetric,
                                                      const Isa& isa);

// Whether Winograd's method fits this convolution, and is faster than the direct one.
bool suits_winograd(const Convolution& conv, Direction direction);

// The least batch at which Winograd's method is faster than VNNI's quads, or 0 if there is none.
int winograd_beats_quads_from(const Convolution& conv, Direction direction);

std::unique_ptr<WeightedSums<uint8_t>> plan_winograd(const Convolution& conv, Direction direction,
                                                     bool symmetric, const Isa& isa);

// The tuned weight gradient of any convolution. `Format` is Floats or Pairs, or for a convolution
// of one group also Quads.
template <class Format>
std::unique_ptr<WeightGradient<typename Format::Value>> plan_weight_gradient(
    const Convolution& conv, const Isa& isa);

// Whether Winograd's method fits, and is faster than the direct one on this instruction set.
bool suits_winograd_weight_gradient(const Convolution& conv, const Isa& isa);

std::unique_ptr<WeightGradient<uint8_t>> plan_winograd_weight_gradient(const Convolution& conv,
                                                                       const Isa& isa);

// Backward kernels that spend nothing on a gradient's zeros.
//
// In 8 bits, most of a gradient is exactly zero. Max pooling clears three values in four, and a
// ReLU clears half of the rest. A correctly classified sample's gradient often rounds to all zeros.
// These kernels list the nonzero values. For each, they add a multiple of a window or of a filter.
// They give the same sums as the dense kernels, so the choice affects only the time. They need one
// group, and no dilation along a row.
inline bool suits_sparse(const Convolution& conv) {
  return conv.groups == 1 && conv.window.dilation.width == 1;
}

Sparse<WeightedSums<uint8_t>> plan_sparse_input_gradient(const Convolution& conv, const Isa& isa);
Sparse<WeightGradient<uint8_t>> plan_sparse_weight_gradient(const Convolution& conv,
                                                            const Isa& isa);

}  // namespace tiny::detail::tiled
