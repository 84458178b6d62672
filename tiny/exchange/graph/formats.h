// Reads a file of each format into a Graph. If the build lacks a format, its function throws.
#pragma once

#include "graph.h"

namespace tiny::detail::exchange {

Graph read_onnx(const std::string& path, const ImportOptions& options);
Graph read_tflite(const std::string& path, const ImportOptions& options);

}  // namespace tiny::detail::exchange
