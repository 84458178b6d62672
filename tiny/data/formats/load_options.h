#pragma once

#include <optional>

#include "../../model/model.h"
#include "../../training/dataset.h"

namespace tiny {

struct LoadOptions {
  // Read the test split alone. Data that has no splits is then all test data.
  bool test_only = false;
  // Otherwise, where there is no test split, this share of the samples is held out as one.
  double hold_out = 0.1;
  uint64_t seed = 1;

  // The model that the data is for, as far as it is known. Pictures are fitted to its `input`
  // shape. A table's rows take that shape, and follow the model's recipe. Classes with names get
  // the model's numbers for them. The model's task says whether the answers are labels, real values
  // or not needed.
  std::optional<Shape> input = {};
  ModelInfo model = {};
  // The model's number of outputs. If its classes have no names, a folder "7" is its class 7,
  // provided that it has one.
  int outputs = 0;

  // The share of the training samples to validate on, where the data has no such split.
  double validation = 0;
  // A table's columns by name, number (from 1), "first" or "last". Regression takes several labels.
  std::vector<std::string> label_columns = {};
  std::vector<std::string> ignored_columns = {};
  std::vector<std::string> category_columns = {};  // their numbers are names, such as postcodes
  std::vector<std::string> number_columns = {};    // inputs, though they look like an id or a time
  // These columns decide the split, and are not inputs. "none" says that the table has no such
  // column.
  std::string time_column = {}, group_column = {};
  // The cells that mean "missing", in place of the usual words. An empty cell always does.
  std::optional<std::vector<std::string>> missing = {};
  std::string thousands = {};  // the thousands separator, "." or ","; or "none"

  bool needs_answers = true;    // false for samples that are only to be predicted
  bool resizes_arrays = false;  // arrays of pictures are brought to `input`, as picture files are

  // For a folder of pictures, recordings or sounds: regular expressions that are searched for in
  // each file's relative path. The text in the first bracket is the file's class, or its group. The
  // files that `test_pattern` matches are the test split. The model stores its patterns, and uses
  // them again if they fit the files. "none" turns a stored pattern off.
  std::string label_pattern = {}, group_pattern = {}, test_pattern = {};
  // The features of sound files, for a model that has none yet.
  std::optional<SoundFeatures> features = {};

  // Recordings are cut into windows of `window` steps, and each window begins `stride` steps after
  // the one before. With a `horizon`, the target is the label column's value that many steps after
  // the window's last step. 0 means the model's setting, or else the usual one.
  int window = 0, stride = 0, horizon = 0;
};

}  // namespace tiny
