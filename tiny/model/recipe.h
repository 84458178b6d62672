// How a user's own files become a model's inputs, and its outputs the user's units. The recipe is
// learned from the training split and travels in the model, so nothing is guessed again from the
// file that is being predicted. docs/data.md is the manual.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "../../kernels/base/tensor.h"
#include "scaling_map.h"

namespace tiny {

enum class InputKind {
  unknown,       // pixels if a sample has a picture's shape, and whole values from 0 to 255
  pixels,        // they enter as value / pixel_divisor
  measurements,  // they enter as they are
};

enum class ColumnRole { input, label, ignored };

// A column of the table that a model learned from.
struct Column {
  std::string name = {};  // empty if the table had no header
  int place = 0;          // in that table, from 0
  ColumnRole role = ColumnRole::input;
  // Each is an input value of its own: 1 in the rows of that category, and 0 in the others.
  std::vector<std::string> categories = {};
  // Subtracted from each number as it is read. It is 0 unless a float has too few digits to tell
  // the column's numbers apart, as for 433920000.5 and 433920001.5.
  double offset = 0;

  bool operator==(const Column&) const = default;
};

// Enough to know the training file again, and to find the rows that were held out of it.
struct TrainingFile {
  uint32_t checksum = 0;
  uint32_t held_out_checksum = 0;
  double hold_out = 0;  // 0 if the data had a test split of its own
  uint64_t seed = 0;

  bool operator==(const TrainingFile&) const = default;
};

struct Recipe {
  InputKind kind = InputKind::unknown;
  Scaling input = {}, output = {};
  // Inputs are in the order in which a sample takes them. A picture's pixels are not listed.
  std::vector<Column> table = {};
  std::vector<float> fill = {};            // for each input value, what stands in if it is missing
  std::optional<Shape> resized_from = {};  // arrays of this shape are brought to the input's
  std::optional<TrainingFile> trained_on = {};
  bool from_version1 = false;  // the model was first saved in a format that had no recipe
  // If the model reconstructs: a sample with a higher anomaly score than this is an anomaly.
  std::optional<float> anomaly_threshold = {};

  bool operator==(const Recipe&) const = default;
};

}  // namespace tiny
