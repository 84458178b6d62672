// How a user's own files become a model's inputs, and its outputs the user's units. The recipe is
// learned from the training split and travels in the model, so nothing is guessed again from the
// file that is being predicted. docs/tables.md is the manual.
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

// The time and the group are not inputs. They decide which rows are held out of training.
enum class ColumnRole { input, label, ignored, time, group };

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
  std::string unit = {};    // that every number was written with, such as "kg"
  float low = 0, high = 0;  // its smallest and largest number in training; both 0 if not known

  bool operator==(const Column&) const = default;
};

// What decides whether a sample is held out of training.
enum class SplitBy {
  nothing,  // the data had a test split of its own, or too few different samples
  inputs,   // a hash of its inputs
  group,    // a hash of its group
  time,
  place,  // its place in the file, after a shuffle
};

// How the test samples were chosen. Later runs and scores follow the same rule, so that they never
// test on a sample that the model has learned from.
struct SplitRule {
  SplitBy by = SplitBy::nothing;
  double share = 0;
  uint64_t seed = 1;
  // A sample is held out if its hash or its time reaches the cut. There is one cut for each class,
  // or one for all samples.
  std::vector<double> cuts = {};

  bool operator==(const SplitRule&) const = default;
};

// Enough to recognize the samples that a model has learned from.
struct TrainingFile {
  // The smallest hashes of those samples, in order. They are a random choice among the samples,
  // but the same choice in every file that holds them.
  std::vector<int32_t> hashes = {};
  // For a split by place: the sums of the hashes of all samples, and of the held-out samples.
  uint32_t checksum = 0, held_out_checksum = 0;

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
  std::optional<SplitRule> split = {};
  // The cells that mean "missing", if the user has named them in place of the usual words.
  std::optional<std::vector<std::string>> missing = {};
  // Pictures that a file stores as bytes are pixels, even if `kind` is `measurements`.
  bool divides_stored_bytes = false;
  bool turns_emnist_upright = true;
  // If the model reconstructs: a sample with a higher anomaly score than this is an anomaly.
  std::optional<float> anomaly_threshold = {};

  bool operator==(const Recipe&) const = default;
};

}  // namespace tiny
