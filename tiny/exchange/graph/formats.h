// Each format's way to a Graph. In a build without the format, these throw.
#pragma once

#include "graph.h"

namespace tiny::detail::exchange {

Graph read_onnx(const std::string& path, const ImportOptions& options);
Graph read_tflite(const std::string& path, const ImportOptions& options);

}  // namespace tiny::detail::exchange
