// The matrix products of one attention head, on the micro-kernel (Tile in ../runtime/isa.h). They
// have three kinds of matrix, and each has one row for each step:
//
//   a head matrix      `padded_size` channels: queries, keys, values or gradients
//   a square matrix    `width` steps: scores, weights or their gradients
//   a packed matrix    a head matrix as the micro-kernel's right operand
//
// The work goes in blocks of 32 rows. A causal head skips the blocks above the diagonal.
#pragma once

#include <algorithm>
#include <cstring>

#include "../runtime/isa.h"
#include "attention_rows.h"

namespace tiny::detail {

namespace portable {
extern const Isa isa;
}

// Hands out the parts of one slot of scratch memory. Without memory, it only counts the bytes.
class Carver {
 public:
  explicit Carver(std::byte* memory = nullptr) : memory_(memory) {}

  template <class T>
  T* take(int64_t count) {
    T* part = memory_ ? reinterpret_cast<T*>(memory_ + bytes_) : nullptr;
    bytes_ += Scratch::padded(count * int64_t{sizeof(T)});
    return part;
  }
  int64_t bytes() const { return bytes_; }

 private:
  std::byte* memory_;
  int64_t bytes_ = 0;
};

template <class Value>
class HeadProducts {
 public:
  using Number = attention_rows::Number<Value>;
  using Sum = AttentionKernel::Mean<Value>;
  static constexpr int block = 32, per_word = 4 / sizeof(Number);

  const AttentionShape shape;
  const int width = shape.width(), padded_size = round_up(shape.size, block);

  HeadProducts(const AttentionShape& its_shape, Carver& carver)
      : shape(its_shape),
        words_(carver.take<int32_t>(std::max(width, padded_size))),
        head_rows_(carver.take<int32_t>(width)),
        square_rows_(carver.take<int32_t>(width)),
        head_sum_rows_(carver.take<int32_t>(width)),
        square_sum_rows_(carver.take<int32_t>(width)) {
    if (!words_) return;
    for (int i = 0; i < std::max(width, padded_size); ++i) words_[i] = 4 * i;
    for (int i = 0; i < width; ++i) {
      head_sum_rows_[i] = 4 * i * padded_size;
      square_sum_rows_[i] = 4 * i * width;
      head_rows_[i] = head_sum_rows_[i] / per_word;
      square_rows_[i] = square_sum_rows_[i] / per_word;
    }
  }

  int64_t head_values() const { return int64_t{width} * padded_size; }
  int64_t square_values() const { return int64_t{width} * width; }
  // The columns of row i that a square matrix holds, and how many of them step i sees.
  int columns(int i) const { return shape.causal ? round_up(i + 1, block) : width; }
  int seen(int i) const { return shape.causal ? i + 1 : shape.steps; }

  // Copies one head out of a sample whose steps are `channels` apart. The rest of `head` becomes 0.
  void load(const Value* __restrict from, int channels, const AttentionScales::Input& input,
            Turns turns, Number* __restrict head) const {
    const int size = shape.size;
    const auto zero_point = static_cast<Number>(input.zero_point);
    if (size < padded_size || shape.steps < width) std::fill_n(head, head_values(), 0);
    for (int i = 0; i < shape.steps; ++i, from += channels, head += padded_size) {
      for (int d = 0; d < size; ++d) head[d] = static_cast<Number>(from[d] - zero_point);
      attention_rows::turn_head(turns, i, size, input, head);
    }
  }

  // For sums over channels: each step becomes a column.
  void pack_steps_as_columns(const Number* __restrict head, Number* __restrict packed) const {
    const int depth = divide_up(shape.size, per_word), panel = panel_, row = padded_size;
    for (int first = 0; first < width; first += panel) {
      for (int word = 0; word < depth; ++word) {
        const Number* from = head + first * row + word * per_word;
#pragma GCC unroll 8
        for (int j = 0; j < panel; ++j) std::memcpy(packed + j * per_word, from + j * row, 4);
        packed += panel * per_word;
      }
    }
  }

  // For sums over steps: each channel stays a column.
  void pack_channels_as_columns(const Number* __restrict head, Number* __restrict packed) const {
    for (int first = 0; first < padded_size; first += panel_) {
      for (int i = 0; i < width; i += per_word, packed += panel_ * per_word) {
        join_rows(head + i * padded_size + first, padded_size, panel_, packed);
      }
    }
  }

  // square[i][j] = sum over d of head[i][d] * other[j][d]
  void over_channels(const Number* head, const Number* packed_other, Sum* square) const {
    const int depth = divide_up(shape.size, per_word);
    for (int first = 0; first < shape.steps; first += block) {
      multiply(first, {.a = bytes(head),
                       .rows = head_rows_,
                       .steps = words_,
                       .end_step = depth,
                       .b = bytes(packed_other),
                       .panel_depth = depth,
                       .columns = columns(first),
                       .c = reinterpret_cast<std::byte*>(square),
                       .c_rows = square_sum_rows_});
    }
  }

  // sums[i][d] = sum over j of square[i][j] * head[j][d]
  void along_rows(const Number* square, const Number* packed_head, Sum* sums) const {
    for (int first = 0; first < shape.steps; first += block) {
      Tile tile = over_steps(square, packed_head, sums);
      tile.rows = square_rows_;
      tile.steps = words_;
      tile.end_step = columns(first) / per_word;
      multiply(first, tile);
    }
  }

  // sums[j][d] = sum over i of square[i][j] * head[i][d]. A word must hold neighbours along i, so
  // the rows are first joined in `spare`. With codes and an odd number of steps, the row after the
  // last step is read too, but it is multiplied by the zeros that `load` wrote.
  void along_columns(const Number* square, const Number* packed_head, Sum* sums,
                     Number* spare) const {
    if constexpr (per_word > 1) {
      for (int i = 0; i < shape.steps; i += per_word) {
        join_rows(square + i * width, width, columns(i), spare + i * width);
      }
      square = spare;
    }
    for (int first = 0; first < shape.steps; first += block) {
      Tile tile = over_steps(square, packed_head, sums);
      tile.rows = words_;
      tile.steps = square_sum_rows_;
      tile.first_step = shape.causal ? first / per_word : 0;
      tile.end_step = divide_up(shape.steps, per_word);
      multiply(first, tile);
    }
  }

 private:
  static const std::byte* bytes(const Number* numbers) {
    return reinterpret_cast<const std::byte*>(numbers);
  }

  // Makes one word for each of `count` columns, from `per_word` rows that are `row` apart.
  static void join_rows(const Number* __restrict from, int row, int count, Number* __restrict to) {
    for (int j = 0; j < count; ++j) {
      for (int k = 0; k < per_word; ++k) to[j * per_word + k] = from[k * row + j];
    }
  }

  Tile over_steps(const Number* square, const Number* packed_head, Sum* sums) const {
    return {.a = bytes(square),
            .b = bytes(packed_head),
            .panel_depth = width / per_word,
            .columns = round_up(shape.size, panel_),
            .c = reinterpret_cast<std::byte*>(sums),
            .c_rows = head_sum_rows_};
  }

  // Computes the block of rows that starts at `first`.
  void multiply(int first, Tile tile) const {
    tile.rows += first;
    tile.c_rows += first;
    tile.row_count = std::min(block, shape.steps - first);
    (per_word == 1 ? isa_.floats : isa_.pairs)(tile);
  }

  // The reference instruction set has no micro-kernel, and the portable one gives the same sums.
  const Isa& isa_ = current_isa().is_reference() ? portable::isa : current_isa();
  const int panel_ = 2 * isa_.lanes;  // 16 or 32 columns
  // Offsets in bytes: of the words of one row, and of the rows of each kind of matrix.
  int32_t *words_, *head_rows_, *square_rows_, *head_sum_rows_, *square_sum_rows_;
};

}  // namespace tiny::detail
