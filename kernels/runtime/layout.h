// Converts batches between the two orders of base/index.h.
#pragma once

#include <algorithm>
#include <cstdint>

#include "../base/index.h"
#include "parallel.h"

namespace tiny::detail {

// Transposes each of `batch` matrices of rows x columns. T is float or uint8_t.
template <class T>
void transpose(const T* from, int batch, int rows, int columns, T* to);

template <class T>
void to_interleaved(const T* planar, Dims dims, T* interleaved) {
  transpose(planar, dims.n, dims.c, dims.h * dims.w, interleaved);
}

template <class T>
void to_planar(const T* interleaved, Dims dims, T* planar) {
  transpose(interleaved, dims.n, dims.h * dims.w, dims.c, planar);
}

// Gives the values another shape, and keeps their C, H, W order. `spare` is working memory.
template <class T>
void reshape(const T* from, Dims dims, Shape shape, T* to, Scratch& spare) {
  spare.prepare(1, dims.size() * sizeof(T));
  to_planar(from, dims, spare.slot<T>(0));
  to_interleaved(spare.slot<T>(0), batch_of(dims.n, shape), to);
}

}  // namespace tiny::detail
