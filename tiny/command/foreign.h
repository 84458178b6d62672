// Models from other tools, whose files do not say what their inputs are.
#pragma once

#include <optional>
#include <string>

#include "../model.h"

namespace tiny::command {

// import_onnx, and then a trial on the bundled sample. A model that turns out to read MNIST's
// digits takes 1x28x28 pictures from then on, with MNIST's clean-up.
ModelDescription open_onnx(const std::string& path, std::optional<Shape> input = {});

// From a .tiny, .json or .onnx file.
ModelDescription open_description(const std::string& path);

}  // namespace tiny::command
