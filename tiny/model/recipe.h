// A recipe says how the values in a user's file become a model's inputs, and how the model's
// outputs are converted to the user's units. It is learned from the training split and saved with
// the model, so every later file is read in the same way. docs/tables.md is the manual.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "../../kernels/base/tensor.h"
#include "scaling_map.h"
#include "sound_features.h"

namespace tiny {

// What a model's input values are.
enum class InputKind {
  unknown,       // taken as pixels if a sample is shaped like a picture, with whole values 0 to 255
  pixels,        // divided by ModelInfo::pixel_divisor
  measurements,  // not divided
  text,          // the numbers of tokens
};

// What a table's column is used for. A time or a group column is not an input. It decides which
// rows are held out of training.
enum class ColumnRole { input, label, ignored, time, group };

// A column of the table that a model learned from.
struct Column {
  std::string name = {};  // empty if the table had no header
  int place = 0;          // its position in that table, counted from 0
  ColumnRole role = ColumnRole::input;
  // Each category becomes a separate input value, which is 1 in the rows of that category and 0 in
  // the other rows.
  std::vector<std::string> categories = {};
  // Subtracted from each number as it is read. It is 0 unless a float has too few digits to tell
  // the column's numbers apart, as for 433920000.5 and 433920001.5.
  double offset = 0;
  std::string unit = {};    // the unit that every number was written with, such as "kg"
  float low = 0, high = 0;  // its smallest and largest number in training; both 0 if not known

  bool operator==(const Column&) const = default;
};

// What decides whether a sample is held out of training.
enum class SplitBy {
  nothing,  // no sample was held out: the data had its own test split, or too few samples
  inputs,   // a hash of its inputs
  group,    // a hash of its group
  time,     // its time: the latest samples are held out
  place,    // its position in the file, after a shuffle
};

// How the test samples were chosen. Later training and scoring follow the same rule, so they never
// test the model on a sample that it was trained on.
struct SplitRule {
  SplitBy by = SplitBy::nothing;
  double share = 0;  // the fraction of the samples that was held out
  uint64_t seed = 1;
  // A sample is held out if its hash or its time is at least as large as the cut. There is either
  // one cut for each class, or one cut for all samples.
  std::vector<double> cuts = {};

  bool operator==(const SplitRule&) const = default;
};

// A fingerprint of the training samples, by which a model recognizes them in any file.
struct TrainingFile {
  // The smallest hashes of the training samples, sorted. This picks some samples as if at random,
  // but it picks the same samples in every file that contains them.
  std::vector<int32_t> hashes = {};
  // Only for SplitBy::place: the sum of the hashes of all samples, and of the held-out samples.
  uint32_t checksum = 0, held_out_checksum = 0;

  bool operator==(const TrainingFile&) const = default;
};

// The regular expressions with which a folder was read. LoadOptions explains them.
struct FilePatterns {
  std::string label = {}, group = {}, test = {};

  bool operator==(const FilePatterns&) const = default;
};

// How a model's recordings are cut into samples (docs/signals.md). A step is one row of a
// recording.
struct Windowing {
  int length = 0;   // the steps in a window; 0 if each recording was one sample
  int stride = 0;   // the steps from one window to the next; 0 if the model read no recordings
  int horizon = 0;  // a forecast's target is this many steps after the window's last step
  // Steps in a second. If the time column has no unit, steps for each 1 in that column. It is 0 if
  // the recordings had no time.
  double sampling_rate = 0;

  bool operator==(const Windowing&) const = default;
};

struct Recipe {
  InputKind kind = InputKind::unknown;
  Scaling input = {}, output = {};  // how the inputs and the real-valued targets are scaled
  // The columns of the training table. The input columns are in the order of a sample's values.
  // Columns that hold a picture's pixels are not listed.
  std::vector<Column> table = {};
  // For each input value, the number that replaces it if it is missing.
  std::vector<float> fill = {};
  // Arrays of pictures that have this shape are resized to the input's shape.
  std::optional<Shape> resized_from = {};
  std::optional<TrainingFile> trained_on = {};
  std::optional<SplitRule> split = {};
  // The cell texts that mean "missing", if the user gave a list to replace the usual words.
  std::optional<std::vector<std::string>> missing = {};
  // If true, pictures that a file stores as bytes are pixels, even if `kind` is `measurements`.
  bool divides_stored_bytes = false;
  // EMNIST's files store their pictures on their side. If true, they are turned upright.
  bool turns_emnist_upright = true;
  // For the task `reconstruct`: a sample is an anomaly if its anomaly score is higher than this.
  std::optional<float> anomaly_threshold = {};
  // For a text model whose tokens are pieces of words: a score for each token. When a text is cut
  // into tokens, the pieces with higher scores are formed first. It is empty for characters.
  std::vector<float> token_scores = {};
  FilePatterns patterns = {};
  // For a model that listens to sound: how the sound becomes its input.
  std::optional<SoundFeatures> sound = {};
  Windowing windows = {};
  // For the task `reconstruct`: the data's labels marked anomalies, and training left those out.
  bool learns_only_normal = false;

  bool operator==(const Recipe&) const = default;
};

}  // namespace tiny
