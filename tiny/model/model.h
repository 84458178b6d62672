// What trainable and frozen models have in common, and both as plain data.
#pragma once

#include <string>
#include <vector>

#include "../../kernels/base/tensor.h"
#include "../../layers/describe/description.h"
#include "recipe.h"

namespace tiny {

enum class Task { classify, reconstruct, regress };

// How a picture from a file is brought into the form of the training pictures.
enum class Preparation {
  resize,
  digits,     // MNIST's clean-up: ink on zero, fitted to a box, centred by mass
  automatic,  // training chooses one of the two by its pictures; until then it is `resize`
};

// What a model's inputs and outputs mean. It travels with the model.
struct ModelInfo {
  Task task = Task::classify;
  std::vector<std::string> classes = {};  // empty: "0", "1"...
  Preparation prepare = Preparation::automatic;
  float pixel_divisor = 255;  // a pixel enters as value / pixel_divisor
  // The names of the input's values, if it learned from a table. Other tables are read by them.
  std::vector<std::string> columns = {};
  Recipe recipe = {};
  // For a model whose pixels do not start at 0: the values that black and white enter as, such as
  // "-1..1" or "imagenet". With "unknown", pictures are refused. Real values are never changed.
  std::string pixels = {};
  // Whether a flat row of a file has the channels last: x0, y0, z0, x1...
  bool channels_last = false;

  bool operator==(const ModelInfo&) const = default;
};

// Everything that a model file holds. A network file is one without arrays.
struct ModelDescription {
  bool frozen = false;
  Shape input = {};
  std::vector<std::string> classes = {};
  Options options = {};  // task, arithmetic, seed... (docs/layers.md)
  Arrays arrays = {};    // the input's range
  std::vector<LayerDescription> layers = {};
  std::vector<std::string> columns = {};
  Recipe recipe = {};

  bool operator==(const ModelDescription&) const = default;
};

// One line of a summary.
struct LayerSummary {
  std::string name, kind;
  std::vector<std::string> inputs;
  Shape output;
  int64_t parameters = 0;
  int64_t multiplies = 0;  // for one sample, forward
};

}  // namespace tiny
