#include "foreign.h"

#include "../data/load.h"
#include "../files/disk.h"
#include "../graph/frozen_graph.h"
#include "../training/evaluate.h"
#include "graph/formats.h"
#include "onnx/onnx.h"
#include "tflite/tflite.h"
#include "vocabulary.h"

namespace tiny {
namespace detail {
namespace {

using exchange::Imported;

constexpr Shape mnist_shape = {1, 28, 28};

// False if a sample surely has more values than a picture of MNIST. An open size counts as 1.
bool may_take_digits(const exchange::Graph& graph) {
  if (graph.inputs.empty()) return false;
  const exchange::Ints& dims = graph.inputs[0].dims;
  double values = 1;
  for (size_t i = 1; i < dims.size(); ++i) values *= std::max<double>(dims[i], 1);
  return values <= mnist_shape.size();
}

// A graph does not say whether its model reads digits or clothes, so this tries it on 100 digits.
bool reads_digits(const ModelDescription& model) {
  const Dataset samples = load_data(bundled_sample(), {.test_only = true}).test.first(100);
  const auto passes = [&](auto&& made) {
    return made.output_shape() == Shape{10} && evaluate(made, samples).accuracy >= 0.7;
  };
  return model.frozen ? passes(FrozenModel(model)) : passes(Network(model));
}

// Imports the graph as a classifier of 1x28x28 pictures that get MNIST's clean-up. Returns nothing
// if the model does not read digits.
std::optional<Imported> as_reader_of_digits(exchange::Graph graph, ImportOptions options) try {
  if (options.task.value_or(Task::classify) != Task::classify) return {};
  options.task = Task::classify;
  options.input = options.input.value_or(mnist_shape);
  Imported reader = import_graph(std::move(graph), options);
  reader.model.options["prepare"] = std::string("digits");
  if (!reads_digits(reader.model)) return {};
  return reader;
} catch (const Error&) {  // the graph cannot take such pictures
  return {};
}

}  // namespace

std::optional<Foreign> foreign_format(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == ".onnx") return Foreign::onnx;
  if (extension == ".tflite") return Foreign::tflite;
  return {};
}

ForeignModel open_foreign(Foreign format, const std::string& path, const ImportOptions& options) {
  exchange::Graph graph = format == Foreign::onnx ? exchange::read_onnx(path, options)
                                                  : exchange::read_tflite(path, options);
  std::vector<std::string> data_files = graph.data_files;
  // Importing uses the graph up, and a model of digits is imported a second time.
  exchange::Graph copy = may_take_digits(graph) ? graph : exchange::Graph();
  Imported imported = about(path, [&] { return import_graph(std::move(graph), options); });
  if (imported.model.recipe.kind == InputKind::text &&
      imported.model.layers[0].kind == "embedding") {
    about(path, [&] { give_vocabulary(options, imported); });
  } else if (!imported.model.options.contains("prepare") &&
             imported.model.input.size() == mnist_shape.size()) {
    if (auto reader = as_reader_of_digits(std::move(copy), options)) imported = std::move(*reader);
  }
  for (const Message& note : imported.notes) {
    if (options.notes) options.notes->push_back({path, ": ", note});
  }
  return {std::move(imported.model), std::move(data_files)};
}

}  // namespace detail

ModelDescription import_onnx(const std::string& path, const ImportOptions& options) {
  return detail::open_foreign(detail::Foreign::onnx, path, options).model;
}

ModelDescription import_onnx(const std::string& path, Shape input) {
  return import_onnx(path, ImportOptions{input});
}

ModelDescription import_onnx(const std::string& path, std::optional<Shape> input,
                             const std::string& output) {
  return import_onnx(path, ImportOptions{input, output});
}

ModelDescription import_tflite(const std::string& path, const ImportOptions& options) {
  return detail::open_foreign(detail::Foreign::tflite, path, options).model;
}

ModelDescription import_tflite(const std::string& path, Shape input) {
  return import_tflite(path, ImportOptions{input});
}

ModelDescription import_tflite(const std::string& path, std::optional<Shape> input,
                               const std::string& output) {
  return import_tflite(path, ImportOptions{input, output});
}

}  // namespace tiny
