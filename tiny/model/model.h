// The types that trainable and frozen models share, and the description of a model as plain data.
#pragma once

#include <string>
#include <vector>

#include "../../kernels/base/tensor.h"
#include "../../layers/describe/description.h"
#include "recipe.h"

namespace tiny {

// What a model gives for a sample: a class, a copy of the input (an autoencoder), real numbers, the
// next token at each step of a text, or a class for each pixel.
enum class Task { classify, reconstruct, regress, generate, segment };

// How a picture from a file is brought into the form of the training pictures.
enum class Preparation {
  resize,     // only resizes it to the input's shape
  digits,     // as in MNIST: light ink on black, fitted into a box, centred by its mass
  automatic,  // training chooses by looking at its pictures; until then this means `resize`
};

// What a model's inputs and outputs mean. It is saved with the model.
struct ModelInfo {
  Task task = Task::classify;
  // The name of each class. If this is empty, the names are "0", "1" and so on. The classes of a
  // text model are its tokens, and their names are the tokens' texts.
  std::vector<std::string> classes = {};
  Preparation prepare = Preparation::automatic;
  float pixel_divisor = 255;  // the network gets pixel / pixel_divisor
  // The names of the input values, if the model was trained on a table. The columns of other tables
  // are found by these names.
  std::vector<std::string> columns = {};
  Recipe recipe = {};
  // For a model in which black is not 0: the input values of black and white, such as "-1..1" or
  // "imagenet". If this is "unknown", the model refuses pictures. It applies only to pixels that
  // are stored as bytes, and never changes real values.
  std::string pixels = {};
  // Whether a flat row of a file has the channels last: x0, y0, z0, x1...
  bool channels_last = false;

  bool operator==(const ModelInfo&) const = default;
};

// Everything that a model file holds. A network file is a description that has no arrays.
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

// The main facts about one layer, as `tiny summary` lists them.
struct LayerSummary {
  std::string name, kind;
  std::vector<std::string> inputs;
  Shape output;
  int64_t parameters = 0;
  int64_t multiplies = 0;  // in the forward pass of one sample
};

}  // namespace tiny
