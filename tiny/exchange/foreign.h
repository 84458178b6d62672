// Another tool's model, as a front end opens it.
#pragma once

#include <optional>
#include <string>

#include "../graph/frozen.h"

namespace tiny::detail {

enum class Foreign { onnx, tflite };
std::optional<Foreign> foreign_format(const std::string& path);  // by its extension

struct ForeignOptions {
  std::optional<Shape> input = {};
  std::string output = {};
  std::string digits = {};  // where the bundled sample is, if bundled_sample cannot tell
  // The user has said, so there is no guess to tell of.
  bool knows_task = false, knows_pixels = false;
};

// import_onnx or import_tflite, and what only someone who reads `notes` can be given. A final
// LogSoftmax is left out. A graph from Keras is taken to have its channels last. And a model that
// turns out to read the bundled digits takes 1x28x28 pictures from then on, with MNIST's clean-up.
ModelDescription open_foreign(Foreign format, const std::string& path,
                              const ForeignOptions& options, std::vector<std::string>& notes);

}  // namespace tiny::detail
