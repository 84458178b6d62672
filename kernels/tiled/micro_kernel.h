// The inner loop of every tuned product (see Tile in ../isa.h), written once. An instruction set
// supplies `Ops`:
//
//   lanes, tall, short_rows      words in a vector; rows in a tile one vector wide, and two
//   Sum, zero, store             a vector of accumulators; store can add to what is there
//   load, broadcast              a vector of words; one word in every lane
//   multiply_add                 sum += a . b, lane by lane
//   start (quads only)           -zero_point * column_sums
//
// This file is compiled with each instruction set's flags. It must call no inline function that
// other files share, not even std::min: the linker keeps one copy, and might keep this one.
#pragma once

#include "../isa.h"

namespace tiny::detail::tiled {

template <class Ops, bool lanewise = false>
class Multiplier {
 public:
  static void run(const Tile& tile) {
    int column = 0;
    if (tile.row_count == 1) {  // a matrix-vector product: go wide, as there is no height
      for (; column + 8 * lanes <= tile.columns; column += 8 * lanes) block<1, 8>(tile, 0, column);
      for (; column + 4 * lanes <= tile.columns; column += 4 * lanes) block<1, 4>(tile, 0, column);
    }
    for (; column + 2 * lanes <= tile.columns; column += 2 * lanes) {
      panel<Ops::short_rows, 2>(tile, column);
    }
    if (column < tile.columns) panel<Ops::tall, 1>(tile, column);
  }

 private:
  static constexpr int lanes = Ops::lanes;
  static constexpr int vector_bytes = 4 * lanes;

  template <int height, int vectors>
  static void panel(const Tile& tile, int column) {
    int row = 0;
    for (; row + 2 * height <= tile.row_count; row += height) {
      block<height, vectors>(tile, row, column);
    }
    // What is left goes in two even halves, since a very low tile is a slow one.
    const int left = tile.row_count - row, half = left > height ? left / 2 : 0;
    lower_block<height, vectors>(tile, row, column, left - half);
    lower_block<height, vectors>(tile, row + left - half, column, half);
  }

  template <int height, int vectors>
  static void lower_block(const Tile& tile, int row, int column, int rows) {
    if (rows == height) return block<height, vectors>(tile, row, column);
    if constexpr (height > 1) lower_block<height - 1, vectors>(tile, row, column, rows);
  }

  // height x vectors accumulators stay in registers for the whole depth.
  template <int height, int vectors>
  [[gnu::noinline]] static void block(const Tile& tile, int row, int column) {
    constexpr int panel_vectors = vectors == 1 ? 1 : 2;
    const ptrdiff_t panel_bytes = ptrdiff_t{tile.panel_depth} * 2 * vector_bytes;
    const std::byte* b = tile.b + ptrdiff_t{column} * tile.panel_depth * 4 +
                         ptrdiff_t{tile.first_step} * panel_vectors * vector_bytes;
    std::byte* const c = tile.c + column * 4;
    const int32_t* const c_rows = tile.c_rows + row;

    const std::byte* a[height];
    typename Ops::Sum sums[height][vectors];
#pragma GCC unroll 16
    for (int r = 0; r < height; ++r) {
      a[r] = tile.a + tile.rows[row + r] + (lanewise ? column * 4 : 0);
#pragma GCC unroll 16
      for (int v = 0; v < vectors; ++v) {
        if constexpr (requires { &Ops::start; }) {
          sums[r][v] = Ops::start(tile.column_sums + column + v * lanes, tile.zero_point);
        } else {
          sums[r][v] = Ops::zero();
        }
      }
    }

    const int32_t* const end = tile.steps + tile.end_step;
#pragma GCC unroll 2
    for (const int32_t* step = tile.steps + tile.first_step; step < end; ++step) {
      const ptrdiff_t offset = *step;
      decltype(Ops::load(b)) weights[vectors];
#pragma GCC unroll 16
      for (int v = 0; v < vectors; ++v) {
        weights[v] = Ops::load(b + v / 2 * panel_bytes + v % 2 * vector_bytes);
      }
      b += panel_vectors * vector_bytes;
#pragma GCC unroll 16
      for (int r = 0; r < height; ++r) {
        [[maybe_unused]] const auto word = Ops::broadcast(a[r] + offset);
#pragma GCC unroll 16
        for (int v = 0; v < vectors; ++v) {
          if constexpr (lanewise) {
            Ops::multiply_add(sums[r][v], Ops::load(a[r] + offset + v * vector_bytes), weights[v]);
          } else {
            Ops::multiply_add(sums[r][v], word, weights[v]);
          }
        }
      }
    }

    const bool add = tile.add;
#pragma GCC unroll 16
    for (int r = 0; r < height; ++r) {
      std::byte* const to = c + c_rows[r];
#pragma GCC unroll 16
      for (int v = 0; v < vectors; ++v) Ops::store(to + v * vector_bytes, sums[r][v], add);
    }
  }
};

}  // namespace tiny::detail::tiled
