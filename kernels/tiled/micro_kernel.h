// The inner loop of every tuned product (see Tile in ../runtime/isa.h), written once. An
// instruction set supplies `Ops`:
//
//   lanes                  the words in a vector
//   tall, short_rows       the rows of a tile that is one vector wide, and two vectors wide
//   Sum, zero, store       a vector of accumulators; store can add to what is there
//   load, broadcast        a vector of words; one word in every lane
//   multiply_add           sum += a . b, lane by lane
//   start (quads only)     -zero_point * column_sums
//
// It may also supply multiply_add_both, for the two sums of a row, and what requantize_kernel.h
// lists.
//
// This file is compiled with each instruction set's flags. It must call no inline function that
// other files share, not even std::min. The linker keeps only one copy of such a function, and this
// file's copy might use instructions that the processor lacks.
#pragma once

#include "requantize_kernel.h"

namespace tiny::detail::tiled {

enum class Form { plain, lanewise, sparse };  // as the members of Isa describe them

template <class Ops, Form form = Form::plain>
class Multiplier {
 public:
  static void run(const Tile& tile) {
    if constexpr (form == Form::sparse) {
      panel<Ops::tall + 1, 1>(tile, 0);  // nine rows are a 3x3 window
    } else {
      all_panels(tile);
    }
  }

 private:
  static constexpr int lanes = Ops::lanes;
  static constexpr int vector_bytes = 4 * lanes;
  static constexpr bool can_requantize = form == Form::plain && requires { &Ops::pack_words; };

  static auto load_b(const std::byte* at) {
    if constexpr (form == Form::sparse) {
      return Ops::broadcast(at);
    } else {
      return Ops::load(at);
    }
  }

  static void all_panels(const Tile& tile) {
    int column = 0;
    if (tile.row_count == 1) {  // a matrix-vector product has one row, so use wider tiles
      for (; column + 8 * lanes <= tile.columns; column += 8 * lanes)
        blocks<1, 8>(tile, 0, 1, column);
      for (; column + 4 * lanes <= tile.columns; column += 4 * lanes)
        blocks<1, 4>(tile, 0, 1, column);
    }
    for (; column + 2 * lanes <= tile.columns; column += 2 * lanes) {
      panel<Ops::short_rows, 2>(tile, column);
    }
    if (column < tile.columns) panel<Ops::tall, 1>(tile, column);
  }

  template <int height, int vectors>
  static void panel(const Tile& tile, int column) {
    const int row = tile.row_count < 2 * height ? 0 : (tile.row_count / height - 1) * height;
    if (row > 0) blocks<height, vectors>(tile, 0, row, column);
    // The remaining rows are split into two halves, because a tile with very few rows is slow.
    const int left = tile.row_count - row, half = left > height ? left / 2 : 0;
    lower_block<height, vectors>(tile, row, column, left - half);
    lower_block<height, vectors>(tile, row + left - half, column, half);
  }

  template <int height, int vectors>
  static void lower_block(const Tile& tile, int row, int column, int rows) {
    if (rows == height) return blocks<height, vectors>(tile, row, row + height, column);
    if constexpr (height > 1) lower_block<height - 1, vectors>(tile, row, column, rows);
  }

  template <int height, int vectors>
  [[gnu::noinline]] static void blocks(const Tile& given, int row, int end_row, int column) {
    const Tile tile = given;  // a copy cannot be changed by the stores, so it is read only once
    if constexpr (can_requantize) {
      const TileWriter<Ops, vectors> writer(tile.requantization, column);
      for (; row < end_row; row += height) block<height, vectors>(tile, row, column, &writer);
    } else {
      for (; row < end_row; row += height) block<height, vectors>(tile, row, column, nullptr);
    }
  }

  // height x vectors accumulators stay in registers for the whole depth. GCC 12 spills them if it
  // is asked to unroll the steps.
  template <int height, int vectors>
  [[gnu::always_inline]] static void block(const Tile& tile, int row, int column,
                                           [[maybe_unused]] auto writer) {
    constexpr int step_bytes = form == Form::sparse ? 4 : (vectors == 1 ? 1 : 2) * vector_bytes;
    const ptrdiff_t panel_bytes = ptrdiff_t{tile.panel_depth} * 2 * vector_bytes;
    const std::byte* b =
        tile.b + ptrdiff_t{column} * tile.panel_depth * 4 + ptrdiff_t{tile.first_step} * step_bytes;
    std::byte* const c = tile.c + column * 4;
    const int32_t* const c_rows = tile.c_rows + row;
    const int32_t* const rows = tile.rows + row;

    const std::byte* a[height];
    typename Ops::Sum sums[height][vectors];
#pragma GCC unroll 16
    for (int r = 0; r < height; ++r) {
      a[r] = tile.a + rows[r] + (form == Form::lanewise ? column * 4 : 0);
      asm("" : "+r"(a[r]));  // otherwise GCC adds tile.a in every step, which costs 7% of the speed
#pragma GCC unroll 16
      for (int v = 0; v < vectors; ++v) {
        if constexpr (requires { &Ops::start; }) {
          sums[r][v] = Ops::start(tile.column_sums + column + v * lanes, tile.zero_point);
        } else {
          sums[r][v] = Ops::zero();
        }
        if constexpr (can_requantize) sums[r][v] = writer->plus_bias(sums[r][v], v);
      }
    }

    const int32_t* const end = tile.steps + tile.end_step;
    for (const int32_t* step = tile.steps + tile.first_step; step < end; ++step) {
      const ptrdiff_t offset = *step;
      decltype(Ops::load(b)) weights[vectors];
#pragma GCC unroll 16
      for (int v = 0; v < vectors; ++v) {
        weights[v] = load_b(b + v / 2 * panel_bytes + v % 2 * vector_bytes);
      }
      b += step_bytes;
#pragma GCC unroll 16
      for (int r = 0; r < height; ++r) {
        [[maybe_unused]] const auto word = Ops::broadcast(a[r] + offset);
        if constexpr (form == Form::plain && vectors == 2 &&
                      requires { &Ops::multiply_add_both; }) {
          Ops::multiply_add_both(sums[r], word, weights);
          continue;
        }
#pragma GCC unroll 16
        for (int v = 0; v < vectors; ++v) {
          if constexpr (form == Form::plain) {
            Ops::multiply_add(sums[r][v], word, weights[v]);
          } else {
            Ops::multiply_add(sums[r][v], weights[v], Ops::load(a[r] + offset + v * vector_bytes));
          }
        }
      }
    }

    if constexpr (can_requantize) {
      if (tile.requantization) return writer->write(sums, c_rows);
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
