#include "layout.h"

#include "vectorized.h"

namespace tiny::detail {
namespace {

using Bytes = uint8_t __attribute__((vector_size(16)));
using Floats = float __attribute__((vector_size(16)));
typedef uint8_t Anywhere __attribute__((vector_size(16), aligned(1), may_alias));

// Interleaves two vectors: a0, b0, a1, b1 and so on.
void zip(Bytes a, Bytes b, Bytes& low, Bytes& high) {
  low = __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  high =
      __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
}

void zip(Floats a, Floats b, Floats& low, Floats& high) {
  low = __builtin_shufflevector(a, b, 0, 4, 1, 5);
  high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
}

// Transposes a square whose side is one vector long, by zipping its two halves log2(side) times. It
// reads and writes whole vectors even for a smaller block. The next block overwrites the excess.
template <class T>
[[gnu::always_inline]] inline void transpose_square(const T* from, int from_pitch, int rows,
                                                    int columns, T* to, int to_pitch) {
  using Vector = std::conditional_t<std::is_same_v<T, float>, Floats, Bytes>;
  constexpr int side = 16 / sizeof(T);
  Vector lines[2][side];
#pragma GCC unroll 16
  for (int y = 0; y < side; ++y) {
    lines[0][y] = reinterpret_cast<Vector>(
        *reinterpret_cast<const Anywhere*>(from + (y < rows ? y : 0) * from_pitch));
  }
#pragma GCC unroll 4
  for (int round = 0; 1 << round < side; ++round) {
    const Vector* in = lines[round % 2];
    Vector* out = lines[1 - round % 2];
#pragma GCC unroll 8
    for (int i = 0; i < side / 2; ++i) zip(in[i], in[i + side / 2], out[2 * i], out[2 * i + 1]);
  }
#pragma GCC unroll 16
  for (int x = 0; x < side; ++x) {
    if (x < columns)
      *reinterpret_cast<Anywhere*>(to + x * to_pitch) = reinterpret_cast<Anywhere>(lines[0][x]);
  }
}

template <class T>
void transpose_one(const T* __restrict from, int rows, int columns, T* __restrict to) {
  constexpr int side = 16 / sizeof(T);
  const int height = std::min(rows, side), width = std::min(columns, side), size = rows * columns;
  const auto block = [=](int y, int x) {
    y = std::min(y, rows - height);  // the last block overlaps the one before it
    x = std::min(x, columns - width);
    const int source = y * columns + x, target = x * rows + y;
    if (height == side && width == side) {
      transpose_square(from + source, columns, side, side, to + target, rows);
    } else if (source + (height - 1) * columns + side <= size &&
               target + (width - 1) * rows + side <= size) {
      transpose_square(from + source, columns, height, width, to + target, rows);
    } else {
      for (int i = 0; i < width; ++i) {
        for (int j = 0; j < height; ++j) to[target + i * rows + j] = from[source + j * columns + i];
      }
    }
  };
  // Four blocks down at a time fill whole cache lines of the target.
  for (int top = 0; top < rows; top += 4 * side) {
    for (int x = 0; x < columns; x += side) {
      for (int y = top; y < std::min(top + 4 * side, rows); y += side) block(y, x);
    }
  }
}

// The colours of a picture would fill only three rows of a square.
template <class T>
void interleave_three(const T* __restrict from, int columns, T* __restrict to) {
  for (ptrdiff_t x = 0; x < columns; ++x) {
    for (ptrdiff_t y = 0; y < 3; ++y) to[3 * x + y] = from[y * columns + x];
  }
}

// At these lengths std::memcpy is `rep movsb`, which some alignments make six times slower on
// Zen 3.
template <class T>
void copy_loop(const T* from, int64_t count, T* to) {
  constexpr int step = 32 / sizeof(T);
  const int64_t whole = count - count % step;
  for (int64_t i = 0; i < whole; i += step) copy_vector(to + i, from + i);
  std::copy(from + whole, from + count, to + whole);
}

}  // namespace

template <class T>
void transpose(const T* from, int batch, int rows, int columns, T* to) {
  const int size = rows * columns;
  if (rows == 1 || columns == 1) {
    return Pieces(int64_t{batch} * size).run([&](int64_t first, int64_t count, int) {
      vectorized<copy_loop<T>>(from + first, count, to + first);
    });
  }
  for_samples(batch, size, [&](int64_t n) {
    if (rows == 3) return vectorized<interleave_three<T>>(from + n * size, columns, to + n * size);
    vectorized<transpose_one<T>>(from + n * size, rows, columns, to + n * size);
  });
}

template decltype(transpose<float>) transpose<float>;
template decltype(transpose<uint8_t>) transpose<uint8_t>;

}  // namespace tiny::detail
