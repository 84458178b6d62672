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

// The place that has this offset, with the channels innermost.
inline Index place_at(Shape shape, int64_t offset) {
  const auto within = static_cast<int>(offset % shape.size()), pixel = within / shape.channels;
  return {static_cast<int>(offset / shape.size()), within % shape.channels, pixel / shape.width,
          pixel % shape.width};
}

// The first channel of the next pixel, which may be in the next row or the next sample.
inline Index next_pixel(Shape shape, Index at) {
  if (at.x + 1 < shape.width) return {at.n, 0, at.y, at.x + 1};
  return at.y + 1 < shape.height ? Index{at.n, 0, at.y + 1, 0} : Index{at.n + 1, 0, 0, 0};
}

inline bool is_inside(Shape shape, Index at) {
  return at.c >= 0 && at.y >= 0 && at.x >= 0 && at.c < shape.channels && at.y < shape.height &&
         at.x < shape.width;
}

// "Steps" say how far apart two neighbouring channels, rows and columns lie in memory.
inline Shape planar_steps(Shape shape) { return {shape.pixels(), shape.width, 1}; }
inline Shape interleaved_steps(Shape shape) {
  return {1, shape.width * shape.channels, shape.channels};
}
inline int offset_by(Shape steps, Index at) {
  return at.c * steps.channels + at.y * steps.height + at.x * steps.width;
}

// An axis of length 1 gets a step of 0, so every place along that axis reads the same value.
inline Shape broadcast_steps(Shape shape, Shape steps) {
  const auto step = [&](int Shape::*side) { return shape.*side == 1 ? 0 : steps.*side; };
  return {step(&Shape::channels), step(&Shape::height), step(&Shape::width)};
}

}  // namespace tiny::detail
