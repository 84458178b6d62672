#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "../../kernels/base/random.h"
#include "../../kernels/base/tensor.h"
#include "../model/model.h"

namespace tiny {

struct Batch {
  Tensor images;            // real values, whether or not they are pictures
  std::vector<int> labels;  // empty unless the samples have classes
  Tensor targets;           // empty unless the samples have real-valued targets
};

class Batches;

// For each sample, what decides whether it is held out: the hash of its group, its time, or the
// hash of its row in a table. If there are none, the hash of the sample's inputs decides.
struct SplitKeys {
  SplitBy by = SplitBy::inputs;
  std::vector<double> values = {};
};

// Samples of one shape, each with a class, with a real-valued target, or with neither.
class Dataset {
 public:
  Dataset() = default;
  // Pictures, in N, C, H, W order. They stay bytes until a batch is made.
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

  // Fills `batch` with these samples, reusing its memory.
  void gather(std::span<const int> samples, Batch& batch, float pixel_divisor = 255,
              std::string_view pixels = {}) const;
  Dataset subset(std::span<const int> samples) const;
  Dataset first(int count) const;    // all of them, if there are fewer
  void append(const Dataset& more);  // samples of the same shape and kind
  // The same values in another shape of the same size. With `channels_were_last`, each sample
  // is also brought from H, W, C order to C, H, W order.
  Dataset reshaped(Shape shape, bool channels_were_last = false) const;

  // For a range-based loop, in order or shuffled. The last batch may be smaller. Pass the model's
  // info() if its pixel_divisor may not be 255.
  Batches batches(int batch_size, const ModelInfo& model = {}) const&;
  Batches batches(int batch_size, Random& random, const ModelInfo& model = {}) const&;
  // A temporary data set would be gone before the loop began. Give it a name first.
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

// One pass over a data set, which must outlive it. Each step of a loop refills the same Batch.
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

  // Any one batch, to keep. The second form reuses the memory of `batch`.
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

// A data set in its parts. Any may be empty.
struct Data {
  Dataset train = {}, test = {};
  std::vector<std::string> classes = {};        // empty where the files give only numbers
  std::vector<std::string> notes = {};          // what loading decided; some begin "warning: "
  std::string train_file = {}, test_file = {};  // where the labels are, for messages
  std::vector<std::string> columns = {};        // a table's, for ModelInfo::columns
  Dataset validation = {};                      // to choose on, so that the test split only judges
  Recipe recipe = {};                           // how the files became these values
  std::vector<std::string> test_sources = {};   // with test_only: each sample's row or file, if any
  // If loading held the test split out: where each training sample, and then each test sample, was.
  std::vector<int> places = {};
};

// How many outputs a classifier of this data needs. Throws if the highest label looks like a slip.
int count_classes(const Data& data);

}  // namespace tiny
