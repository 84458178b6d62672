#include "foreign.h"

#include "../data/load.h"
#include "../files/disk.h"
#include "../graph/frozen_graph.h"
#include "../model/inputs.h"
#include "../training/evaluate.h"
#include "graph/formats.h"
#include "onnx/onnx.h"
#include "tflite/tflite.h"

namespace tiny {
namespace detail {
namespace {

using exchange::Graph;
using exchange::Imported;

constexpr Shape mnist_shape = {1, 28, 28};

Imported import_from(const std::string& path, Graph graph, std::optional<Shape> input) {
  return about(path, [&] { return import_graph(std::move(graph), input); });
}

Imported import_for_user(Foreign format, const std::string& path, const ForeignOptions& options) {
  const auto read = format == Foreign::onnx ? exchange::read_onnx : exchange::read_tflite;
  Graph graph = read(path, options.output);
  skip_log_softmax(graph);
  graph.has_channels_last |= graph.producer == "tf2onnx" || graph.producer == "keras2onnx";
  return import_from(path, std::move(graph), options.input);
}

// Nothing in a graph tells a model of digits from one of clothes, but its answers do.
std::optional<ModelDescription> as_reader_of_digits(ModelDescription model,
                                                    const std::string& digits) {
  const Dataset samples =
      load_data(digits.empty() ? bundled_sample() : digits, {.test_only = true}).test.first(100);
  const auto passes = [&](auto made) {
    return made.output_shape() == Shape{10} && evaluate(made, samples).accuracy >= 0.7;
  };
  model.options["prepare"] = std::string("digits");
  if (model.frozen ? passes(FrozenModel(model)) : passes(Network(model))) return model;
  return {};
}

// A graph does not say how pixels became its input, though a grid gives a hint.
std::optional<std::string> pixels_in_words(const ModelDescription& model) {
  const Shape input = model.input;
  if ((input.channels != 1 && input.channels != 3) ||
      std::min(input.height, input.width) < least_side || model.options.contains("prepare") ||
      model.recipe != Recipe{}) {
    return {};
  }
  if (!model.frozen) {
    return "A picture's pixels enter from 0 to 1. If it learned from others, say so with tiny "
           "convert --pixel-divisor, or --mean and --std.";
  }
  if (model.options.contains("pixel_divisor")) {
    return "Its input runs from 0 to 255, so pixels enter undivided.";
  }
  const auto [low, high] = FrozenModel(model).input_quantization().range();
  if (low > -0.02 && std::abs(high - 1) < 0.02) return {};
  return fmt::format(
      "Its input runs from {:.4g} to {:.4g}, and a picture's pixels from 0 to 1. If it takes "
      "pictures stretched over that range, convert it with --mean {:.4g} --std {:.4g}.",
      low, high, -low / (high - low), 1 / (high - low));
}

}  // namespace

std::optional<Foreign> foreign_format(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == ".onnx") return Foreign::onnx;
  if (extension == ".tflite") return Foreign::tflite;
  return {};
}

ModelDescription open_foreign(Foreign format, const std::string& path,
                              const ForeignOptions& options, std::vector<std::string>& notes) {
  auto [model, said, guessed_classes] = import_for_user(format, path, options);
  if (!model.options.contains("prepare") && model.input.size() == mnist_shape.size()) {
    try {
      ForeignOptions as_picture = options;
      as_picture.input = mnist_shape;
      const bool has_shape = options.input || model.input == mnist_shape;
      if (auto reader = as_reader_of_digits(
              has_shape ? model : import_for_user(format, path, as_picture).model,
              options.digits)) {
        model = std::move(*reader);
        guessed_classes = false;
      }
    } catch (const Error&) {  // it takes another shape, or has another task
    }
  }
  if (guessed_classes && !options.knows_task) {
    said.emplace_back(
        "Its outputs are taken for the scores of classes. If they are quantities, convert it with "
        "--task regress.");
  }
  if (const auto words = pixels_in_words(model); words && !options.knows_pixels) {
    said.push_back(*words);
  }
  for (const std::string& note : said) notes.push_back(fmt::format("{}: {}", path, note));
  return model;
}

}  // namespace detail

ModelDescription import_onnx(const std::string& path, std::optional<Shape> input) {
  return import_onnx(path, input, "");
}

ModelDescription import_onnx(const std::string& path, std::optional<Shape> input,
                             const std::string& output) {
  return detail::import_from(path, detail::exchange::read_onnx(path, output), input).model;
}

ModelDescription import_tflite(const std::string& path, std::optional<Shape> input,
                               const std::string& output) {
  return detail::import_from(path, detail::exchange::read_tflite(path, output), input).model;
}

}  // namespace tiny
