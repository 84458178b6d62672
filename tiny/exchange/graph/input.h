// The ways to take a graph's input for a sample of C x H x W.
#pragma once

#include "draft.h"

namespace tiny::detail::exchange {

struct InputReading {
  Shape shape;
  Activation value;
  bool has_channels_last = false;
};

// The likeliest first. Only with `may_shuffle` are there any that change the order of the values.
// If the options give a shape, they are those that have it; throws if there is none.
std::vector<InputReading> readings_of(const Graph& graph, const ImportOptions& options,
                                      bool may_shuffle);

// The output of a graph that has its channels last gets them first too, so `output` may change.
Shape output_shape(Draft& draft, const InputReading& input, bool has_channels_last,
                   Activation& output);

}  // namespace tiny::detail::exchange
