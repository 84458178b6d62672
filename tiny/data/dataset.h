#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "../../kernels/random.h"
#include "../../kernels/tensor.h"

namespace tiny {

struct Batch {
  Tensor images;            // real values, whether or not they are pictures
  std::vector<int> labels;  // empty unless the samples have classes
  Tensor targets;           // empty unless the samples have real-valued targets
};

class Batches;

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

  // Fills `batch` with these samples, reusing its memory.
  void gather(std::span<const int> samples, Batch& batch, float pixel_divisor = 255) const;
  Dataset subset(std::span<const int> samples) const;
  Dataset first(int count) const;  // all of them, if there are fewer

  // For a range-based loop, in order or shuffled. The last batch may be smaller.
  Batches batches(int batch_size) const&;
  Batches batches(int batch_size, Random& random) const&;

 private:
  Shape shape_;
  int size_ = 0;
  std::vector<uint8_t> pixels_;
  Tensor inputs_;
  std::vector<int> labels_;
  Tensor targets_;
};

// One pass over a data set, which must outlive it. Each step refills the same Batch.
class Batches {
 public:
  Batches(const Dataset& data, std::vector<int> order, int batch_size);

  struct Iterator {
    Batches* batches;
    int index;

    const Batch& operator*() const { return batches->at(index); }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };
  Iterator begin() { return {this, 0}; }
  Iterator end() { return {this, size()}; }
  int size() const;
  const Batch& at(int index);

 private:
  const Dataset* data_;
  std::vector<int> order_;
  int batch_size_;
  Batch batch_;
};

struct Data {
  Dataset train, test;
  std::vector<std::string> classes = {};  // empty where the files give only numbers
  std::vector<std::string> notes = {};    // what loading decided, one line each, for the user
  std::filesystem::path train_file = {}, test_file = {};  // where the labels are, for messages
};

}  // namespace tiny
