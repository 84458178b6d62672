// The short version, for layers that do not sum products: what they read, and their rule in words.
#pragma once

#include "run.h"

namespace tiny::detail {

// Which inputs one output depends on.
struct Reach {
  enum Kind {
    same_place,    // in every input
    window,        // of one channel
    same_offset,   // in C, H, W order
    repeated,      // each input fills window.stride outputs
    stacked,       // the inputs' channels follow one another
    all_channels,  // of one pixel
    unknown,
  };
  Kind kind = unknown;
  Window geometry = {};
};
Reach reach_of(const Stage& stage);

struct Source {
  int input;  // which of the layer's
  Index at;
};
std::vector<Source> sources_of(const Run& run, const Stage& stage, Index at);

// With this layer's numbers filled in. A line break separates the steps.
std::string forward_rule(const Stage& stage, Index at);
std::string backward_rule(const Stage& stage);

}  // namespace tiny::detail
