// Where each layer's codes lie in the exported model's one block of memory, and in which order.
#pragma once

#include "../../graph/frozen_graph.h"
#include "c_export.h"

namespace tiny::detail::c {

// The layout of codes in memory. `steps` has the distances to the next channel, row and column.
struct View {
  Shape shape, steps;
  int first = 0;

  static View planar(Shape shape) { return {shape, planar_steps(shape)}; }
  static View interleaved(Shape shape) { return {shape, interleaved_steps(shape)}; }
  int place(Index at) const { return first + offset_by(steps, at); }
  View broadcast() const { return {shape, broadcast_steps(shape, steps)}; }
  int innermost() const { return steps.channels == 1 && shape.pixels() > 1 ? shape.channels : 1; }
};

// layouts.cpp

inline bool is_reshape(const IntegerOp& op) { return op.overlap() == Overlap::same_bytes; }

// Whether each output reads the whole input. The input may then be in any order, because the
// weights can be reordered to match.
bool is_dense(const ProductOp& op);

struct Layouts {
  // For each link. A reshape that only dense layers read has the view of its input.
  std::vector<View> views;
  bool copies_input = false;  // the caller's input is not in the order of views[0]
};

// `reached` has the links that a gradient goes through.
Layouts plan_layouts(const FrozenGraph& graph, const COptions& options,
                     const std::vector<bool>& reached);

// arena.cpp

// What a step needs besides its output, in bytes.
struct Room {
  int scratch = 0;
  int beyond_input = 0;  // bytes that it reads past the end of its input, and must not write
};

// Memory that is needed from the time that it is written to the last time that it is read. Link i
// runs at time i.
struct Block {
  int64_t size = 0;
  int first = 0, last = 0;
  int64_t offset = 0;
};

// The memory that a backward pass needs. It runs after the last link.
struct Afterwards {
  std::vector<int> read_until = {};  // for each link's codes
  std::vector<Block> blocks = {};
};

struct Arena {
  static constexpr int64_t in_input = -1, in_output = -2;  // the caller's buffers

  std::vector<int64_t> places, scratch;  // for each link: an offset, in_input or in_output
  std::vector<int64_t> extras;           // for each block of Afterwards
  int64_t size = 0;
};

// `rooms` has one entry for each link.
Arena plan_arena(const FrozenGraph& graph, const std::vector<Room>& rooms, bool copies_input,
                 Afterwards afterwards);

}  // namespace tiny::detail::c
