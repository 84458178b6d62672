// A TensorFlow Lite file as bytes.
#pragma once

#include "../../graph/frozen.h"
#include "../graph/graph.h"

namespace tiny::detail::tflite {

// These limits add to those in graph/graph.h. One operator becomes up to a dozen nodes.
inline constexpr int max_operators = 4096, max_variables = 4 * max_operators;

exchange::Graph to_graph(std::string_view bytes, const ImportOptions& options = {});
std::string to_bytes(const FrozenModel& model);

}  // namespace tiny::detail::tflite
