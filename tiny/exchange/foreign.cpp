#include "foreign.h"

#include "../data/load.h"
#include "../files/disk.h"
#include "../graph/frozen_graph.h"
#include "../training/evaluate.h"
#include "graph/formats.h"
#include "onnx/onnx.h"
#include "tflite/tflite.h"

namespace tiny {
namespace detail {
namespace {

using exchange::Imported;

constexpr Shape mnist_shape = {1, 28, 28};

// Nothing in a graph tells a model of digits from one of clothes, but its answers do.
bool reads_digits(const ModelDescription& model, const std::string& digits) {
  const Dataset samples =
      load_data(digits.empty() ? bundled_sample() : digits, {.test_only = true}).test.first(100);
  const auto passes = [&](auto made) {
    return made.output_shape() == Shape{10} && evaluate(made, samples).accuracy >= 0.7;
  };
  return model.frozen ? passes(FrozenModel(model)) : passes(Network(model));
}

// The graph as a classifier of 1x28x28 pictures with MNIST's clean-up, if it reads digits.
std::optional<Imported> as_reader_of_digits(exchange::Graph graph, ImportOptions options,
                                            const std::string& digits) try {
  if (options.task.value_or(Task::classify) != Task::classify) return {};
  options.task = Task::classify;
  options.input = options.input.value_or(mnist_shape);
  Imported reader = import_graph(std::move(graph), options);
  reader.model.options["prepare"] = std::string("digits");
  if (!reads_digits(reader.model, digits)) return {};
  return reader;
} catch (const Error&) {  // it takes another shape
  return {};
}

}  // namespace

std::optional<Foreign> foreign_format(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == ".onnx") return Foreign::onnx;
  if (extension == ".tflite") return Foreign::tflite;
  return {};
}

ForeignModel open_foreign(Foreign format, const std::string& path, const ImportOptions& options,
                          const std::string& digits) {
  const auto read = [&] {
    return format == Foreign::onnx ? exchange::read_onnx(path, options)
                                   : exchange::read_tflite(path, options);
  };
  exchange::Graph graph = read();
  std::vector<std::string> data_files = graph.data_files;
  Imported imported = about(path, [&] { return import_graph(std::move(graph), options); });
  if (!imported.model.options.contains("prepare") &&
      imported.model.input.size() == mnist_shape.size()) {
    if (auto reader = as_reader_of_digits(read(), options, digits)) imported = std::move(*reader);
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
