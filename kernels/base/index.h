// Where a value lies in a batch. Users see N, C, H, W order ("planar"). The kernels keep channels
// innermost, N, H, W, C ("interleaved"), so that a window's row is one run of memory.
#pragma once

#include "tensor.h"

namespace tiny::detail {

// Sample, channel, row and column, whatever the order in memory. For weights, n is the filter.
struct Index {
  int n = 0, c = 0, y = 0, x = 0;
  bool operator==(const Index&) const = default;
  Index operator+(Index other) const {
    return {n + other.n, c + other.c, y + other.y, x + other.x};
  }
  Index operator*(int times) const { return {n * times, c * times, y * times, x * times}; }
};

inline int64_t interleaved_offset(Shape shape, Index at) {
  return ((int64_t{at.n} * shape.height + at.y) * shape.width + at.x) * shape.channels + at.c;
}

inline int64_t planar_offset(Shape shape, Index at) {
  return ((int64_t{at.n} * shape.channels + at.c) * shape.height + at.y) * shape.width + at.x;
}

}  // namespace tiny::detail
