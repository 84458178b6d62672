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
ModelDescription import_tflite(const std::string& path, Shape input);
ModelDescription import_tflite(const std::string& path, std::optional<Shape> input,
                               const std::string& output);

// A file with int8 layers for one sample, with its channels last. If the model's columns have maps
// of their own, the file takes and gives floats in the user's units.
void export_tflite(const FrozenModel& model, const std::string& path);

}  // namespace tiny
