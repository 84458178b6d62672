#include "foreign.h"

#include "../files/disk.h"
#include "../files/save.h"
#include "../onnx/onnx.h"
#include "inputs.h"

namespace tiny::command {
namespace {

constexpr Shape mnist_shape = {1, 28, 28};

// Nothing in a graph tells a model of digits from one of clothes, but its answers do.
bool reads_digits(const ModelDescription& description, const std::string& name) try {
  Model model(description, name);
  if (model.input_shape() != mnist_shape || model.output_shape() != Shape{10}) return false;
  const Dataset samples = load_data(bundled_sample(), {.test_only = true}).test.first(100);
  return model.evaluate(samples, 20).accuracy >= 0.7;
} catch (const Error&) {
  return false;  // the trial is only a convenience
}

}  // namespace

ModelDescription open_onnx(const std::string& path, std::optional<Shape> input) {
  ModelDescription model = import_onnx(path, input);
  if (model.options.contains("prepare") || model.input.size() != mnist_shape.size()) return model;
  ModelDescription trial =
      input || model.input == mnist_shape ? model : import_onnx(path, mnist_shape);
  trial.options["prepare"] = std::string("digits");
  return reads_digits(trial, path) ? trial : model;
}

ModelDescription open_description(const std::string& path) {
  return detail::extension_of(path) == ".onnx" ? open_onnx(path) : load_description(path);
}

}  // namespace tiny::command
