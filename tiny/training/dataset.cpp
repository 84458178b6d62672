#include "dataset.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "../../kernels/base/fail.h"
#include "../../kernels/base/limits.h"
#include "../../kernels/runtime/parallel.h"
#include "../../kernels/runtime/vectorized.h"
#include "../model/pixels.h"
#include "splits.h"

namespace tiny {
namespace {

using detail::fail;
using detail::in_order;

void divide_pixels(const uint8_t* __restrict pixels, int64_t count, float divisor,
                   float* __restrict reals) {
  for (int64_t i = 0; i < count; ++i) reals[i] = static_cast<float>(pixels[i]) / divisor;
}

void check_labels(std::span<const int> labels, int samples) {
  if (!labels.empty() && std::ssize(labels) != samples) {
    fail("a data set of {} samples needs as many labels, got {}", samples, labels.size());
  }
  for (size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] < 0) fail("sample {} has the label {}; number classes from 0", i, labels[i]);
  }
}

void check_finite(const Tensor& values, std::string_view what) {
  for (int64_t i = 0; i < values.size(); ++i) {
    if (std::isfinite(values[i])) continue;
    fail("sample {} has {} among its {}; remove it or fill the value in",
         i / values.dims().sample().size(), values[i], what);
  }
}

void check_indices(std::span<const int> samples, int size) {
  for (const int sample : samples) {
    if (sample < 0 || sample >= size) fail("there is no sample {} among {}", sample, size);
  }
}

// Copies the chosen rows, each of `width` values, one after another.
template <class Value>
void copy_rows(const Value* from, int64_t width, std::span<const int> rows, Value* to) {
  for (const int row : rows) to = std::copy_n(from + row * width, width, to);
}

void pick(const Tensor& from, std::span<const int> samples, Tensor& to) {
  const Shape shape = from.dims().sample();
  to.resize(batch_of(from.empty() ? 0 : std::ssize(samples), shape));
  if (!from.empty()) copy_rows(from.data(), shape.size(), samples, to.data());
}

template <class Value>
void pick(const std::vector<Value>& from, int64_t width, std::span<const int> samples,
          std::vector<Value>& to) {
  to.resize(from.empty() ? 0 : samples.size() * width);
  if (!from.empty()) copy_rows(from.data(), width, samples, to.data());
}

}  // namespace

Dataset::Dataset(Shape shape, std::vector<uint8_t> pixels, std::vector<int> labels)
    : shape_(shape), pixels_(std::move(pixels)), labels_(std::move(labels)) {
  if (std::min({shape.channels, shape.height, shape.width}) < 1 ||
      1.0 * shape.channels * shape.height * shape.width > detail::max_sample_size) {
    fail("a sample cannot be {}: it must have 1 to {} values", to_string(shape),
         detail::max_sample_size);
  }
  const size_t samples = pixels_.size() / shape.size();
  if (pixels_.size() % shape.size() != 0 || samples > std::numeric_limits<int>::max()) {
    fail("{} bytes are not a whole number of {} pictures", pixels_.size(), to_string(shape));
  }
  size_ = static_cast<int>(samples);
  check_labels(labels_, size_);
}

Dataset::Dataset(Tensor inputs, std::vector<int> labels)
    : shape_(inputs.dims().sample()),
      size_(inputs.dims().n),
      inputs_(std::move(inputs)),
      labels_(std::move(labels)) {
  check_finite(inputs_, "inputs");
  check_labels(labels_, size_);
}

Dataset::Dataset(Tensor inputs, Tensor targets) : Dataset(std::move(inputs)) {
  if (targets.dims().n != size_) {
    fail("a data set of {} samples needs as many targets, got {}", size_, targets.dims().n);
  }
  check_finite(targets, "targets");
  targets_ = std::move(targets);
}

void Dataset::gather(std::span<const int> samples, Batch& batch, float pixel_divisor,
                     std::string_view pixels) const {
  check_indices(samples, size_);
  pick(labels_, 1, samples, batch.labels);
  pick(targets_, samples, batch.targets);
  if (pixels_.empty()) return pick(inputs_, samples, batch.images);

  batch.images.resize(batch_of(std::ssize(samples), shape_));
  const int64_t width = shape_.size();
  detail::for_samples(batch.images.dims().n, width, [&](int64_t n) {
    const int64_t next = samples[(n + 2) % samples.size()];  // shuffled, so far away in memory
    detail::prefetch(pixels_.data(), next * width, std::min<int64_t>(width, 4096));
    detail::vectorized<divide_pixels>(pixels_.data() + samples[n] * width, width, pixel_divisor,
                                      batch.images.data() + n * width);
  });
  detail::stretch_pixels(pixels, batch.images);
}

Dataset Dataset::subset(std::span<const int> samples) const {
  check_indices(samples, size_);
  Dataset part;
  part.shape_ = shape_;
  part.size_ = static_cast<int>(samples.size());
  pick(inputs_, samples, part.inputs_);
  pick(labels_, 1, samples, part.labels_);
  pick(targets_, samples, part.targets_);
  pick(pixels_, shape_.size(), samples, part.pixels_);
  return part;
}

Dataset Dataset::first(int count) const {
  if (count < 0) fail("cannot take the first {} samples: the count must be 0 or more", count);
  return subset(in_order(std::min(count, size_)));
}

Batches Dataset::batches(int batch_size, const ModelInfo& model) const& {
  return {*this, in_order(size_), batch_size, model};
}

Batches Dataset::batches(int batch_size, Random& random, const ModelInfo& model) const& {
  std::vector<int> order = in_order(size_);
  random.shuffle(order);
  return {*this, std::move(order), batch_size, model};
}

Batches::Batches(const Dataset& data, std::vector<int> order, int batch_size,
                 const ModelInfo& model)
    : data_(&data),
      order_(std::move(order)),
      batch_size_(batch_size),
      pixel_divisor_(model.pixel_divisor),
      pixels_(model.pixels) {
  if (batch_size < 1) fail("the batch size must be 1 or more, got {}", batch_size);
}

int Batches::size() const {
  return static_cast<int>((order_.size() + batch_size_ - 1) / batch_size_);
}

void Batches::at(int index, Batch& batch) const {
  if (index < 0 || index >= size()) fail("there is no batch {} among {}", index, size());
  const auto rest = std::span(order_).subspan(index * batch_size_);
  data_->gather(rest.first(std::min<size_t>(rest.size(), batch_size_)), batch, pixel_divisor_,
                pixels_);
}

Batch Batches::at(int index) const {
  Batch batch;
  at(index, batch);
  return batch;
}

const Batch& Batches::Iterator::operator*() const {
  batches_->at(index_, batches_->current_);
  return batches_->current_;
}

}  // namespace tiny
