// Nested loops over the places of a tensor, written down as data. One description can then be run,
// exported and shown on a web page.
#pragma once

#include <vector>

#include "index.h"

namespace tiny::detail {

// For example, the loops {{2, {.y = 1}}, {3, {.x = 2}}} visit columns 0, 2 and 4 of row 0, and then
// the same columns of row 1. A step of all zeros visits the same place again.
struct Walk {
  struct Loop {
    int count;
    Index step;  // from one turn of this loop to the next
    bool operator==(const Loop&) const = default;
  };
  std::vector<Loop> loops = {};  // the outermost first
  Index first = {};
  bool operator==(const Walk&) const = default;

  // Every place of a shape, in C, H, W order.
  static Walk over(Shape shape) {
    return {{{shape.channels, {.c = 1}}, {shape.height, {.y = 1}}, {shape.width, {.x = 1}}}};
  }

  // The number of visits.
  int64_t size() const {
    int64_t visits = 1;
    for (const Loop& loop : loops) visits *= loop.count;
    return visits;
  }

  // The place of one visit. Visits are numbered from 0.
  Index operator[](int64_t visit) const {
    Index place = first;
    for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
      place = place + loop->step * static_cast<int>(visit % loop->count);
      visit /= loop->count;
    }
    return place;
  }

  // Calls use(place) for each visit, in order.
  template <class Use>
  void for_each(const Use& use) const {
    loops.empty() ? use(first) : run_loop(0, first, use);
  }

  template <class Use>
  void run_loop(size_t depth, Index place, const Use& use) const {
    const auto [count, step] = loops[depth];
    for (int i = 0; i < count; ++i, place = place + step) {
      depth + 1 == loops.size() ? use(place) : run_loop(depth + 1, place, use);
    }
  }
};

// Which values of one input each output reads. The output with number `o` in C, H, W order reads
// the places starts[o] + taps[t], for every t. Places outside the input are padding.
struct Reach {
  Walk starts;
  Walk taps = {};  // from 0, never backwards; with no loops, an output reads one value
};

}  // namespace tiny::detail
