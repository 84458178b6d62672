// The possible ways to interpret a graph's input as a sample of C x H x W.
#pragma once

#include "draft.h"

namespace tiny::detail::exchange {

struct InputReading {
  Shape shape;
  Activation value;
  bool has_channels_last = false;
  Ints sides = {};  // for each axis after the batch: 0 for the channels, 1 the height, 2 the width
};

// The layers that a graph becomes with one reading of its input.
struct GraphLayers {
  ModelDescription model;
  InputReading input;
  std::vector<Message> notes;
};

// Returns the possible readings, the most likely first. Readings that reorder the values are
// included only with `may_shuffle`. If the options give a shape, only readings with that shape are
// returned, and it throws if there is none.
std::vector<InputReading> readings_of(const Graph& graph, const ImportOptions& options,
                                      bool may_shuffle);

// Whether the options give a shape that differs from the height or the width which the graph fixes.
bool asks_for_other_size(const Graph& graph, const ImportOptions& options, bool may_shuffle);
// The same reading of the graph's input, for another height and width.
InputReading with_other_size(const Graph& graph, const InputReading& own, Shape given);

// Returns the model's output shape. If the graph has its channels last, the output's channels are
// moved first too, which changes `output`.
Shape output_shape(Draft& draft, const InputReading& input, bool has_channels_last,
                   Activation& output);

}  // namespace tiny::detail::exchange
