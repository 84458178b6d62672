#include "batches.h"

#include <algorithm>
#include <numeric>

#include "../../kernels/fail.h"

namespace tiny::detail {

void check_inputs(const Dataset& data, Shape input) {
  if (data.empty()) fail("the data set has no samples");
  if (data.shape() != input) {
    fail(
        "the network takes samples of {}, but the data's are {}; use data and a network of the "
        "same shape",
        to_string(input), to_string(data.shape()));
  }
}

void check_data(const Dataset& data, Task task, Shape input, Shape output) {
  check_inputs(data, input);
  if (task == Task::classify) {
    if (data.labels().empty())
      fail("the samples have no labels, which the task \"classify\" needs");
    const int largest = *std::max_element(data.labels().begin(), data.labels().end());
    if (largest >= output.size()) {
      fail(
          "the data has label {}, but the network's {} outputs stand for labels 0 to {}; correct "
          "the labels, or give the last layer more units",
          largest, output.size(), output.size() - 1);
    }
    return;
  }
  if (task == Task::regress && data.targets().empty()) {
    fail("the samples have no real-valued targets, which the task \"regress\" needs");
  }
  const Shape target = task == Task::reconstruct ? input : data.targets().dims().sample();
  if (output.size() != target.size()) {
    fail("the network gives {}, but must give {} to match its targets; change its last layers",
         to_string(output), to_string(target));
  }
}

SampleOrder::SampleOrder(int samples, int batch_size) : samples_(samples), batch_size_(batch_size) {
  if (batch_size < 1) fail("a batch needs at least 1 sample, got {}", batch_size);
  std::iota(samples_.begin(), samples_.end(), 0);
}

void SampleOrder::shuffle(Random random) {
  std::iota(samples_.begin(), samples_.end(), 0);
  random.shuffle(samples_);
}

void SampleOrder::keep_first(int samples) {
  samples_.resize(std::min<size_t>(samples, samples_.size()));
}

int SampleOrder::batches() const {
  return static_cast<int>((samples_.size() + batch_size_ - 1) / batch_size_);
}

std::span<const int> SampleOrder::batch(int index) const {
  const size_t start = index * batch_size_;
  return std::span(samples_).subspan(start, std::min(batch_size_, samples_.size() - start));
}

}  // namespace tiny::detail
