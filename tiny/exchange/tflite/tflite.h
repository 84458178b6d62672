// Models to and from TensorFlow Lite. docs/tflite.md lists the operators and the limits. In a build
// with TINY_TFLITE off, these throw.
#pragma once

#include <optional>
#include <string>

#include "../../graph/frozen.h"
#include "../graph/import_options.h"

namespace tiny {

// An int8 or uint8 model gives the description of a FrozenModel, which has the very codes of
// TensorFlow Lite's reference kernels. Any other gives that of a Network. Either has its channels
// first, and lacks a softmax that ends a classifier. The arguments are those of import_onnx.
ModelDescription import_tflite(const std::string& path, const ImportOptions& options = {});
ModelDescription import_tflite(const std::string& path, std::optional<Shape> input,
                               const std::string& output = {});

// A full-int8 file for one sample, with its channels last. Where FrozenModel::input_quantization
// or output_quantization throws, the file works on the values after the recipe's scaling.
void export_tflite(const FrozenModel& model, const std::string& path);

}  // namespace tiny
