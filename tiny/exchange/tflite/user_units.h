// A model whose columns have maps of their own takes and gives floats in the user's units. The maps
// are float operators at the two ends of the file, and all layers between them are int8.
#pragma once

#include "../../graph/frozen_graph.h"
#include "file.h"
#include "writer.h"

namespace tiny::detail::tflite {

// Each function is given the tensor of codes at one end of the layers. It returns the tensor that
// becomes the file's input or output. Call add_input_map before any other operator is added.
int add_input_map(Writer& writer, const FrozenGraph& graph, int codes);
// `input` is the result of add_input_map, which a forecast reads again.
int add_output_map(Writer& writer, const FrozenGraph& graph, int codes, int input);

// The part of a file that remains without the operators for its recipe's scaling.
struct BetweenMaps {
  Ints inputs;
  int64_t output;
  std::vector<const Operator*> operators;
};
BetweenMaps between_maps(const File& file, const Recipe& recipe, int64_t output);

}  // namespace tiny::detail::tflite
