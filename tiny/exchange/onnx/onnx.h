// Models to and from ONNX. docs/onnx.md lists the operators and the limits. In a build with
// TINY_ONNX off, these throw.
#pragma once

#include <optional>
#include <string>

#include "../../graph/frozen.h"
#include "../../graph/network.h"
#include "../graph/import_options.h"

namespace tiny {

// A float graph gives the description of a Network, which runs in float until it has ranges. A
// quantized graph gives that of a FrozenModel, with the graph's scales, unless it leaves a layer
// with weights in float.
ModelDescription import_onnx(const std::string& path, const ImportOptions& options = {});
// Short forms, for the first two options.
ModelDescription import_onnx(const std::string& path, Shape input);
ModelDescription import_onnx(const std::string& path, std::optional<Shape> input,
                             const std::string& output);

// A float graph, and a QDQ graph. Both take real values as N, C, H, W, for any N.
void export_onnx(const Network& network, const std::string& path);
void export_onnx(const FrozenModel& model, const std::string& path);

}  // namespace tiny
