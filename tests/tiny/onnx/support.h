#pragma once

#include <algorithm>
#include <cmath>

#include "../../../tiny/exchange/onnx/onnx.h"
#include "../../../tiny/exchange/onnx/protobuf.h"
#include "../../process.h"

namespace test {

namespace onnx = tiny::detail::exchange;

inline std::filesystem::path fixture(const std::string& name) {
  return std::filesystem::path(TINY_SOURCE_DIR) / "tests/tiny/onnx/fixtures" / name;
}

inline std::vector<float> numbers_in(const std::string& name) {
  std::ifstream file(fixture(name));
  return {std::istream_iterator<float>(file), {}};
}

inline onnx::Graph graph_in(const std::filesystem::path& path) {
  return onnx::parse(contents_of(path), path.parent_path());
}

inline tiny::ModelDescription to_model(const onnx::Graph& graph,
                                       std::optional<tiny::Shape> input = {}) {
  return import_graph(graph, {.input = input}).model;
}

inline tiny::Tensor run(const tiny::ModelDescription& model, const tiny::Tensor& input) {
  return model.frozen ? tiny::FrozenModel(model).run(input) : tiny::Network(model).forward(input);
}

template <class Values>
double largest_difference(const tiny::Tensor& ours, const Values& theirs) {
  REQUIRE(ours.size() == std::ssize(theirs));
  double largest = 0;
  for (int64_t i = 0; i < ours.size(); ++i) {
    const double difference = std::abs(ours[i] - theirs[i]);
    largest = std::isnan(difference) ? HUGE_VAL : std::max(largest, difference);
  }
  return largest;
}

// One field of a protobuf message that holds bytes, for files that our own writer cannot make.
inline std::string field(int number, const std::string& bytes) {
  std::string text;
  for (size_t value : {static_cast<size_t>(number << 3 | 2), bytes.size()}) {
    for (; value > 127; value >>= 7) text += static_cast<char>(value | 128);
    text += static_cast<char>(value);
  }
  return text + bytes;
}

// A ModelProto of opset 13 with this GraphProto.
inline std::string model_of(const std::string& graph) {
  return field(8, "\x10\x0d") + field(7, graph);
}

}  // namespace test
