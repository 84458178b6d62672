// Reads and writes TensorFlow Lite files. docs/tflite.md lists the operators and the limits. If the
// library was built with TINY_TFLITE off, these functions throw.
#pragma once

#include <optional>
#include <string>

#include "../../graph/frozen.h"
#include "../graph/import_options.h"

namespace tiny {

// Reads a model. An int8 or uint8 model gives the description of a FrozenModel, which computes
// exactly the same codes as TensorFlow Lite's reference kernels. Any other model gives the
// description of a Network. The result has its channels first, and a classifier's final softmax is
// removed. The arguments are the same as for import_onnx.
ModelDescription import_tflite(const std::string& path, const ImportOptions& options = {});
ModelDescription import_tflite(const std::string& path, Shape input);
ModelDescription import_tflite(const std::string& path, std::optional<Shape> input,
                               const std::string& output);

// Writes a model with int8 layers, which takes one sample with its channels last. If the model
// scales each column separately, the file's input and output are floats in the user's units.
void export_tflite(const FrozenModel& model, const std::string& path);

}  // namespace tiny
