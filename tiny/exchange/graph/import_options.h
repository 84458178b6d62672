// What the user can tell import_onnx and import_tflite, because another tool's file does not say
// it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "../../model/model.h"

namespace tiny {

// The order of the values in a flat row. For a signal of x, y and z:
enum class InputOrder {
  channels_first,  // x0, x1, x2... y0, y1, y2... z0, z1, z2...
  channels_last,   // x0, y0, z0, x1, y1, z1...
};

struct ImportOptions {
  // The shape of one sample, for a graph that leaves it open or takes it flattened.
  std::optional<Shape> input = {};
  // One of several outputs, by name or by number from 1, or the name of any value inside the graph.
  std::string output = {};
  // What the model was trained on: "0..1", "-1..1", "0..255", "imagenet" or another "LOW..HIGH".
  std::string pixels = {};
  // It must be given if `input` has several channels and the graph takes them flattened.
  std::optional<InputOrder> input_order = {};
  std::optional<Task> task = {};
  std::vector<std::string> classes = {};
  // If this is not null, it gets a sentence for each thing that was decided for the user.
  std::vector<std::string>* notes = nullptr;
};

}  // namespace tiny
