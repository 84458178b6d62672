#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "../../kernels/base/message.h"
#include "../../kernels/base/random.h"
#include "../../kernels/base/tensor.h"
#include "../model/model.h"

namespace tiny {

// The samples of one training step.
struct Batch {
  Tensor images;            // the inputs as real values, even if they are not pictures
  std::vector<int> labels;  // empty unless the samples have classes
  Tensor targets;           // empty unless the samples have real-valued targets
};

class Batches;

// One key for each sample, which decides whether the sample is held out of training. A key is the
// hash of the sample's group, its time, or the hash of its row in a table. If there are no keys,
// the hash of the sample's inputs is used.
struct SplitKeys {
  SplitBy by = SplitBy::inputs;
  std::vector<double> values = {};
  // For windows, which may overlap: each sample's first step, counted through all recordings, and
  // the number of steps that it covers. A window that overlaps a held-out one is not trained on.
  std::vector<int64_t> starts = {};
  int span = 0;
};

// Where a window lies in its file.
struct WindowPlace {
  int64_t step = 0;  // its first step, counted from 0
  // The times of its first and its last step, as the file writes them. Empty if they are not known.
  std::string time = {}, end_time = {};
};

// Whether an input value was read from its file, or why loading filled it in.
enum class ValueOrigin : uint8_t {
  measured,
  missing,           // a table's cell was empty; it is the average of the training rows
  unknown_category,  // training never saw the cell's category; it counts as missing
  repeated,          // a recording has no reading at this step; it repeats another reading
};

// Samples that all have the same shape. Either each sample has a label (its class), or each has
// real-valued targets, or the samples have no answers.
class Dataset {
 public:
  Dataset() = default;
  // Pictures, in N, C, H, W order. They are stored as bytes, and become floats only in a batch.
  Dataset(Shape shape, std::vector<uint8_t> pixels, std::vector<int> labels = {});
  // Plain arrays, such as sensor data.
  explicit Dataset(Tensor inputs, std::vector<int> labels = {});
  Dataset(Tensor inputs, Tensor targets);

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Shape shape() const { return shape_; }
  std::span<const uint8_t> pixels() const { return pixels_; }  // empty for plain arrays
  std::span<const int> labels() const { return labels_; }
  const Tensor& inputs() const { return inputs_; }  // empty for pictures
  const Tensor& targets() const { return targets_; }
  const SplitKeys& keys() const { return keys_; }
  void set_keys(SplitKeys keys);
  void set_labels(std::vector<int> labels);
  void set_targets(Tensor targets);

  // Fills `batch` with the samples at these indices, and reuses its memory. The last two arguments
  // are those of ModelInfo.
  void gather(std::span<const int> samples, Batch& batch, float pixel_divisor = 255,
              std::string_view pixels = {}) const;
  Dataset subset(std::span<const int> samples) const;
  // The first `count` samples, or all samples if there are fewer.
  Dataset first(int count) const;
  // Adds samples that have the same shape, and the same kind of inputs and answers.
  void append(const Dataset& more);
  // Returns the same values in another shape of the same size. With `channels_were_last`, each
  // sample is also reordered from H, W, C to C, H, W.
  Dataset reshaped(Shape shape, bool channels_were_last = false) const;

  // Returns the batches of one epoch, for a range-based for loop. The form with `random` shuffles
  // the samples. The last batch may be smaller. Pass the model's info() if the model does not
  // simply divide its pixels by 255.
  Batches batches(int batch_size, const ModelInfo& model = {}) const&;
  Batches batches(int batch_size, Random& random, const ModelInfo& model = {}) const&;
  // A temporary Dataset would be destroyed before the loop begins. Store it in a variable first.
  Batches batches(int batch_size, const ModelInfo& model = {}) const&& = delete;
  Batches batches(int batch_size, Random& random, const ModelInfo& model = {}) const&& = delete;

 private:
  Shape shape_;
  int size_ = 0;
  std::vector<uint8_t> pixels_;
  Tensor inputs_;
  std::vector<int> labels_;
  Tensor targets_;
  SplitKeys keys_;
};

// The batches of one pass over a Dataset. The Dataset must live as long as this object. In a loop,
// each step overwrites the same Batch.
class Batches {
 public:
  class Iterator {
   public:
    const Batch& operator*() const;
    Iterator& operator++() {
      ++index_;
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    friend class Batches;
    Iterator(Batches& batches, int index) : batches_(&batches), index_(index) {}

    Batches* batches_;
    int index_;
  };
  Iterator begin() { return {*this, 0}; }
  Iterator end() { return {*this, size()}; }
  int size() const;

  // Returns a copy of one batch, which you may keep. The second form reuses the memory of `batch`.
  Batch at(int index) const;
  void at(int index, Batch& batch) const;

 private:
  friend class Dataset;
  Batches(const Dataset& data, std::vector<int> order, int batch_size, const ModelInfo& model);

  const Dataset* data_;
  std::vector<int> order_;
  int batch_size_;
  float pixel_divisor_;
  std::string pixels_;
  Batch current_;
};

// A data set with its training, validation and test splits. Any split may be empty.
struct Data {
  Dataset train = {}, test = {};
  // The names of the classes. It is empty if the files give only numbers.
  std::vector<std::string> classes = {};
  // Notes that say what loading decided, and warnings.
  std::vector<Message> notes = {};
  std::string train_file = {}, test_file = {};  // the files with the labels, for error messages
  std::vector<std::string> columns = {};        // the names of a table's input values
  // For choices such as when to stop, so that the test split is used only for the final score.
  Dataset validation = {};
  Recipe recipe = {};  // how the files were turned into these values
  // With LoadOptions::test_only: the row or the file that each test sample came from, if known.
  std::vector<std::string> test_sources = {};
  // If loading made the test split by holding samples out: the original position of each training
  // sample, followed by that of each test sample.
  std::vector<int> places = {};
  // With LoadOptions::test_only, if recordings were cut: the place of each test sample in its file.
  std::vector<WindowPlace> test_windows = {};
  // For samples that are read to be predicted: one for each input value of each test sample. It is
  // empty if all values were measured.
  std::vector<ValueOrigin> test_origins = {};
};

// Returns the number of outputs that a classifier for this data needs. Throws if the highest label
// is so far above the others that it is probably a mistake.
int count_classes(const Data& data);

}  // namespace tiny
