// Limits on a network's sizes, far above what real networks need. With them, every index within one
// sample or one weight tensor fits an int, even if it counts bytes.
#pragma once

#include <cstdint>

namespace tiny::detail {

inline constexpr int max_side = 1 << 24;                    // one dimension, or a size option
inline constexpr int64_t max_sample_size = 1 << 26;         // one sample at one layer, padded
inline constexpr int64_t max_tensor_size = (1U << 31) - 1;  // a whole batch
inline constexpr int64_t max_parameters = 1 << 26;          // all layers together
inline constexpr int max_layers = 4096;

}  // namespace tiny::detail
