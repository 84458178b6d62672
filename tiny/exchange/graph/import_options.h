// Facts that another tool's file does not contain. You give them to import_onnx or import_tflite.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "../../../kernels/base/message.h"
#include "../../model/model.h"

namespace tiny {

// The order of the values in a flat row. For a signal of x, y and z:
enum class InputOrder {
  channels_first,  // x0, x1, x2... y0, y1, y2... z0, z1, z2...
  channels_last,   // x0, y0, z0, x1, y1, z1...
};

struct ImportOptions {
  // The shape of one sample. Give it if the graph does not fix the shape, or takes flat samples.
  std::optional<Shape> input = {};
  // Which value becomes the model's output. Give the name or the number (from 1) of one of the
  // graph's outputs, or the name of any value inside the graph.
  std::string output = {};
  // The pixel values that the model was trained on: "0..1", "-1..1", "0..255", "imagenet" or
  // another "LOW..HIGH".
  std::string pixels = {};
  // This is required if `input` has several channels and the graph takes flat samples.
  std::optional<InputOrder> input_order = {};
  std::optional<Task> task = {};          // by default, it is judged from the graph's output
  std::vector<std::string> classes = {};  // the names of the classes
  // If this is not null, it gets a sentence for each thing that was decided for the user.
  std::vector<Message>* notes = nullptr;
  // For a text model: a file that gives the tokens. In a text file, they are the different
  // characters in sorted order. A .bin file is a tokenizer of llama2.c. `classes` can list the
  // tokens instead.
  std::string vocabulary = {};
};

}  // namespace tiny
