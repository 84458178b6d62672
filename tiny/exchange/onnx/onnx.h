// Reads and writes ONNX files. docs/onnx.md lists the operators and the limits.
#pragma once

#include <optional>
#include <string>

#include "../../graph/frozen.h"
#include "../../graph/network.h"
#include "../graph/import_options.h"

namespace tiny {

// Reads a model. A float graph gives the description of a Network, which runs in float until it has
// ranges. A quantized graph gives the description of a FrozenModel with the graph's own scales. But
// if any layer with weights is still in float, it gives a Network too.
ModelDescription import_onnx(const std::string& path, const ImportOptions& options = {});
// Short forms that set only the options `input` and `output`.
ModelDescription import_onnx(const std::string& path, Shape input);
ModelDescription import_onnx(const std::string& path, std::optional<Shape> input,
                             const std::string& output);

// A Network is written as a float graph. A FrozenModel is written with QuantizeLinear and
// DequantizeLinear nodes (the QDQ format). Both graphs take real values in N, C, H, W order, for
// any batch size.
void export_onnx(const Network& network, const std::string& path);
void export_onnx(const FrozenModel& model, const std::string& path);

}  // namespace tiny
