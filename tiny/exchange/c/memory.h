// Where each layer's codes lie in the exported model's one block of memory, and in which order.
#pragma once

#include <climits>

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
  bool is_interleaved() const { return steps == interleaved_steps(shape); }
  int innermost() const { return steps.channels == 1 && shape.pixels() > 1 ? shape.channels : 1; }
};

// layouts.cpp

inline bool is_reshape(const IntegerOp& op) { return op.overlap() == Overlap::same_bytes; }

// Whether the routine takes its codes as one stretch of memory, so that its inputs and its output
// must be in the same order.
bool keeps_order(const IntegerOp& op);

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

// demands.cpp and placement.cpp

// What a step needs besides its output, in bytes.
struct Room {
  int scratch = 0;
  int beyond_input = 0;  // bytes that it reads past the end of its input, and must not write
  // Its routine finishes each output pixel before it begins the next, row by row.
  bool in_pixel_order = false;
};

// Memory that is needed from the time that it is written to the last time that it is read. Link i
// runs at time i.
struct Block {
  int64_t size = 0;
  int first = 0, last = 0;
  int64_t offset = 0;
};

// An output may be written over an input, if it starts at least `lead` bytes before that input.
// Each code of the input is then overwritten only after it has been read for the last time.
struct Overlay {
  int output, input;  // the numbers of two blocks
  int64_t lead;
};

// Sets each block's offset, and returns the arena's size. The search stops if it reaches `least`.
int64_t place_blocks(std::vector<Block>& blocks, const std::vector<Overlay>& overlays,
                     int64_t least);

// The links from `first` to `last`, which run in turns. In each turn, the stage's smallest output
// grows by `pace` rows. If the pace is 0, the stage is one layer that runs whole.
struct Stage {
  int first, last, pace = 0;
};

// The memory that a backward pass needs. It runs after the last link.
struct Afterwards {
  std::vector<int> read_until = {};  // for each link's codes
  std::vector<Block> blocks = {};
  int first_reached = INT_MAX;  // this link and all later ones must run whole
};

struct Arena {
  static constexpr int64_t in_input = -1, in_output = -2;  // the caller's buffers

  std::vector<Stage> stages;
  std::vector<int64_t> places = {},
                       scratch = {};  // for each link: an offset, in_input or in_output
  std::vector<int64_t> extras = {};   // for each block of Afterwards
  int64_t size = 0;
};

}  // namespace tiny::detail::c
