// The three transforms of Winograd's F(4x4, 3x3), a vector of channels at a time. Each is one
// formula, applied along the rows and down the columns.
//
// The textbook's weight transform divides by 4, 6 and 24. Ours does not divide, so all numbers stay
// whole, and a sum comes out multiplied by up to 24 * 24 = 9 * 64. Factors reach 100 * 255 and
// 49 * 255, which fit int16. Products may wrap around, but every step is exact modulo 2^32.
// Multiplying by the inverse of 9 modulo 2^32 removes the 9, and a shift removes the 64. So only
// 64 * sum has to fit int32.
#pragma once

#include <array>

#include "../runtime/vectorized.h"

namespace tiny::detail::tiled::winograd {

inline constexpr int tile_side = 4, patch_side = 6, positions = patch_side * patch_side;
inline constexpr int largest_sum = INT32_MAX / 64;

template <class Shorts>
void input_line(const Shorts (&d)[6], Shorts (&out)[6]) {
  const Shorts even1 = d[4] - 4 * d[2], odd1 = d[3] - 4 * d[1];
  const Shorts even2 = d[4] - d[2], odd2 = 2 * (d[3] - d[1]);
  out[0] = 4 * (d[0] - d[2]) + even2;
  out[1] = even1 + odd1;
  out[2] = even1 - odd1;
  out[3] = even2 + odd2;
  out[4] = even2 - odd2;
  out[5] = d[5] - d[3] - 2 * odd2;
}

// Weights as a polynomial, at 0, 1, -1, 2, -2 and infinity.
template <class Shorts>
void weight_line(const Shorts (&w)[3], Shorts (&out)[6]) {
  out[0] = 6 * w[0];
  out[1] = w[0] + w[1] + w[2];
  out[2] = w[0] - w[1] + w[2];
  out[3] = w[0] + 2 * w[1] + 4 * w[2];
  out[4] = w[0] - 2 * w[1] + 4 * w[2];
  out[5] = 6 * w[2];
}

// Gives the four sums times 24, 12, 6 and 6: that is, times 3 << sum_shifts[i].
inline constexpr std::array sum_shifts{3, 2, 1, 1};
template <class Words>
void product_line(const Words (&m)[6], Words (&out)[4]) {
  const Words even1 = m[1] + m[2], odd1 = m[1] - m[2], even2 = m[3] + m[4], odd2 = m[3] - m[4];
  out[0] = m[0] - 4 * even1 + even2;
  out[1] = odd2 - 2 * odd1;
  out[2] = even2 - even1;
  out[3] = 2 * odd2 - odd1 + m[5];
}

// Moves a pointer on. Without the asm, GCC keeps a pointer on the stack for each of the 36
// positions.
template <class T>
void advance(T*& pointer, ptrdiff_t by) {
  pointer += by;
  asm("" : "+r"(pointer));
}

// Applies `line` both ways to what read(y, x, vector) gives, row by row. It then calls
// write(y, x, vector), column by column.
template <class Vector, int from, int to, class Read, class Write>
void both_ways(void (&line)(const Vector (&)[from], Vector (&)[to]), const Read& read,
               const Write& write) {
  Vector in[from], out[to], half_done[to][from];
#pragma GCC unroll 6
  for (int y = 0; y < from; ++y) {
#pragma GCC unroll 6
    for (int x = 0; x < from; ++x) read(y, x, in[x]);
    line(in, out);
#pragma GCC unroll 6
    for (int x = 0; x < to; ++x) half_done[x][y] = out[x];
  }
#pragma GCC unroll 6
  for (int x = 0; x < to; ++x) {
    line(half_done[x], out);
#pragma GCC unroll 6
    for (int y = 0; y < to; ++y) write(y, x, out[y]);
  }
}

// The 36 positions lie `stride` apart, in factors and in products. A vector has `bytes` bytes.
template <int bytes>
void input_factors(const int16_t* patch, int row_pitch, int pixel_pitch, int16_t* factors,
                   ptrdiff_t stride) {
  using Shorts = typename VectorsOf<bytes>::Halves;
  const ptrdiff_t next_column = pixel_pitch - ptrdiff_t{patch_side - 1} * row_pitch;
  both_ways(
      input_line<Shorts>,
      [&](int, int x, Shorts& d) {  // this reads the patch transposed, so the factors are in order
        copy_vector<bytes>(&d, patch);
        advance(patch, x < patch_side - 1 ? row_pitch : next_column);
      },
      [&](int, int, const Shorts& factor) {
        copy_vector<bytes>(factors, &factor);
        advance(factors, stride);
      });
}

using Filters = std::array<std::array<int16_t, 16>, 9>;  // [tap][filter]
inline void weight_factors(const Filters& filters, int16_t* factors, ptrdiff_t stride) {
  using Shorts = VectorsOf<32>::Halves;
  both_ways(
      weight_line<Shorts>, [&](int x, int y, Shorts& w) { copy_vector(&w, &filters[3 * y + x]); },
      [&](int, int, const Shorts& factor) {
        copy_vector(factors, &factor);
        advance(factors, stride);
      });
}

// Writes, or adds, the first `width` sums of those rows of a tile whose offset is not negative.
// `is_whole` says that all 16 are to be written, and not added.
template <int bytes, bool is_whole>
void sums(const int32_t* products, ptrdiff_t stride, const std::array<int, tile_side>& rows,
          int width, bool add, int32_t* pixels, int pixel_pitch) {
  using Products = typename VectorsOf<bytes>::Words;
  using Ints = typename VectorsOf<bytes>::Ints;
  constexpr uint32_t one_ninth = 0x38E38E39;
  static_assert(9 * one_ninth == 1);
  both_ways(
      product_line<Products>,
      [&](int, int, Products& m) {
        copy_vector<bytes>(&m, products);
        advance(products, stride);
      },
      [&](int y, int x, const Products& multiple) {
        if (y == 0) advance(pixels, x == 0 ? 0 : pixel_pitch);
        if (!is_whole && (rows[y] < 0 || x >= width)) return;
        int32_t* place = pixels + rows[y];
        Ints sum = reinterpret_cast<Ints>(multiple * one_ninth) >> (sum_shifts[y] + sum_shifts[x]);
        if (!is_whole && add) {
          Ints before;
          copy_vector<bytes>(&before, place);
          sum += before;
        }
        copy_vector<bytes>(place, &sum);
      });
}

// The weight gradient's F(3x3, 2x4) goes across as above, with four gradients in the place of three
// weights. Down, it takes F(3, 2), whose factors are sums and differences of two rows. A sum comes
// out multiplied by 2 * 24 = 3 * 16. Offsets count words, which hold two int16.
inline constexpr int largest_weight_sum = INT32_MAX / 16;

// Six factors of a 4x6 patch of inputs: those of d0 - d2, d1 + d2, d2 - d1 or d3 - d1.
template <int bytes>
void patch_factors(const uint32_t* patch, int row_pitch, int pixel_pitch, int row,
                   uint32_t* factors, ptrdiff_t stride) {
  const uint32_t *first = patch + row * row_pitch, *second = patch + (row < 2 ? 2 : 1) * row_pitch;
  typename VectorsOf<bytes>::Halves in[6], out[6], other;
#pragma GCC unroll 6
  for (int x = 0; x < 6; ++x) {
    copy_vector<bytes>(&in[x], first + x * pixel_pitch);
    copy_vector<bytes>(&other, second + x * pixel_pitch);
    in[x] = row == 1 ? in[x] + other : in[x] - other;
  }
  input_line(in, out);
#pragma GCC unroll 6
  for (int x = 0; x < 6; ++x) copy_vector<bytes>(factors + x * stride, &out[x]);
}

// Six factors of a 2x4 tile of gradients: those of g0, g0 + g1, g0 - g1 or g1.
template <int bytes>
void gradient_factors(const uint32_t* tile, int row_pitch, int pixel_pitch, int row,
                      uint32_t* factors, ptrdiff_t stride) {
  using Shorts = typename VectorsOf<bytes>::Halves;
  Shorts g[4], top, bottom;
#pragma GCC unroll 4
  for (int x = 0; x < 4; ++x) {
    copy_vector<bytes>(&top, tile + x * pixel_pitch);
    copy_vector<bytes>(&bottom, tile + row_pitch + x * pixel_pitch);
    g[x] = row == 0 ? top : row == 1 ? top + bottom : row == 2 ? top - bottom : bottom;
  }
  const Shorts even1 = g[0] + g[2], odd1 = g[1] + g[3];
  const Shorts even2 = g[0] + 4 * g[2], odd2 = 2 * g[1] + 8 * g[3];
  const Shorts out[6]{g[0], even1 + odd1, even1 - odd1, even2 + odd2, even2 - odd2, g[3]};
#pragma GCC unroll 6
  for (int x = 0; x < 6; ++x) copy_vector<bytes>(factors + x * stride, &out[x]);
}

// Writes, or adds, the nine taps' sums.
inline void weight_sums(const int32_t* products, ptrdiff_t stride, bool add, int32_t* taps,
                        ptrdiff_t tap_pitch) {
  constexpr uint32_t one_third = 0xAAAAAAAB;
  static_assert(3 * one_third == 1);
  Words across[3][4], m[6];
#pragma GCC unroll 4
  for (int y = 0; y < 4; ++y) {
#pragma GCC unroll 6
    for (int x = 0; x < 6; ++x) copy_vector(&m[x], products + (6 * y + x) * stride);
    across[0][y] = 6 * m[0] - 4 * (m[1] + m[2]) + (m[3] + m[4]);
    across[1][y] = 2 * (m[3] - m[4]) - 4 * (m[1] - m[2]);
    across[2][y] = 4 * ((m[3] + m[4]) - (m[1] + m[2])) + 24 * m[5];
  }
#pragma GCC unroll 3
  for (int x = 0; x < 3; ++x) {
    const auto& n = across[x];
    const Words multiples[3]{2 * n[0] + n[1] + n[2], n[1] - n[2], n[1] + n[2] + 2 * n[3]};
#pragma GCC unroll 3
    for (int y = 0; y < 3; ++y) {
      auto& place = *reinterpret_cast<SignedWords*>(taps + (3 * y + x) * tap_pitch);
      const SignedWords sum = reinterpret_cast<SignedWords>(multiples[y] * one_third) >> 4;
      place = add ? place + sum : sum;
    }
  }
}

}  // namespace tiny::detail::tiled::winograd
