// A frozen model has no layer for a fused ReLU. The grid before it starts at 0, and the clamp to
// the first code does the ReLU's work. TensorFlow Lite and quantized ONNX often leave no other
// sign of it. Such a clamp is meant to cut, so it must not be reported as clipping.
#pragma once

#include "frozen_graph.h"

namespace tiny::detail {

// Whether the last code stands for 6, as after a ReLU6.
bool ends_at_six(const Quantization& grid);

// The bounds of the ReLU or ReLU6 that this link's grid holds, if it holds one.
std::optional<Range> relu_in_grid(const FrozenGraph& graph, int index);

}  // namespace tiny::detail
