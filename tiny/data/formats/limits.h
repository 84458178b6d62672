// Bounds on what a file of data may hold, far above real use. One sample and one whole array are
// bounded as tensors are, in kernels/base/limits.h.
#pragma once

#include <cstdint>

#include "../../../kernels/base/limits.h"

namespace tiny::detail::data {

inline constexpr size_t max_categories = 1024;  // of one column
inline constexpr int max_classes = 1 << 16;
inline constexpr int max_picture_side = 1 << 16;
inline constexpr int64_t max_picture_pixels = 1 << 27;
inline constexpr int64_t max_picture_bytes = 1 << 28;         // the file
inline constexpr int64_t max_table_bytes = int64_t{1} << 31;  // so it cannot overfill a tensor
inline constexpr int64_t max_text_bytes = 1 << 27;
inline constexpr int64_t max_sound_bytes = 1 << 30;
inline constexpr int64_t max_sound_samples = 1 << 29;  // of all channels of a file
inline constexpr int max_sound_seconds = 3600;
inline constexpr int64_t max_sound_features = 1 << 29;  // of all windows of a split
inline constexpr int max_columns = 1 << 20;
inline constexpr int max_cell_bytes = 1 << 16;

}  // namespace tiny::detail::data
