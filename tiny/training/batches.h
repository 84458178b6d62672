// Feeding a data set to a model: what the trainer, evaluation and calibration share.
#pragma once

#include <span>
#include <vector>

#include "../data/dataset.h"
#include "../model.h"

namespace tiny::detail {

// Throws unless there are samples, and they have the shape of the model's input.
void check_inputs(const Dataset& data, Shape input);
// The same, and throws unless the data has the labels or targets that the model's output needs.
void check_data(const Dataset& data, Task task, Shape input, Shape output);

// What the output should be, for the tasks that have no labels.
inline const Tensor& targets_of(const Batch& batch, Task task) {
  return task == Task::reconstruct ? batch.images : batch.targets;
}

// Sample numbers, to be taken a batch at a time. Any batch can be asked for, so that a run can go
// on from the middle of an epoch.
class SampleOrder {
 public:
  SampleOrder(int samples, int batch_size);

  // Starts from the natural order, so that the result depends on `random` alone.
  void shuffle(Random random);
  void keep_first(int samples);

  int batches() const;
  std::span<const int> batch(int index) const;

 private:
  std::vector<int> samples_;
  size_t batch_size_;
};

}  // namespace tiny::detail
