#include "dataset.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "../../kernels/base/fail.h"
#include "../../kernels/base/limits.h"
#include "../../kernels/runtime/parallel.h"
#include "../../kernels/runtime/vectorized.h"
#include "../model/pixels.h"
#include "../model/scaling.h"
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
  if (detail::all_finite(values)) return;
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
  set_targets(std::move(targets));
}

void Dataset::set_targets(Tensor targets) {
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
    // Shuffled samples lie far apart in memory, so a later one is fetched into the cache early.
    const int64_t next = samples[(n + 2) % samples.size()];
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
  part.keys_.by = keys_.by;
  pick(keys_.values, 1, samples, part.keys_.values);
  part.keys_.span = keys_.span;
  pick(keys_.starts, 1, samples, part.keys_.starts);
  return part;
}

void Dataset::set_keys(SplitKeys keys) {
  if (!keys.values.empty() && std::ssize(keys.values) != size_) {
    fail("a data set of {} samples needs as many keys, got {}", size_, keys.values.size());
  }
  if (!keys.starts.empty() && std::ssize(keys.starts) != size_) {
    fail("a data set of {} samples needs as many starts, got {}", size_, keys.starts.size());
  }
  const auto is_finite = [](double key) { return std::isfinite(key); };
  if (!std::all_of(keys.values.begin(), keys.values.end(), is_finite)) {
    fail("the keys of a data set must not be NaN or infinite");
  }
  keys_ = std::move(keys);
}

void Dataset::set_labels(std::vector<int> labels) {
  check_labels(labels, size_);
  labels_ = std::move(labels);
}

void Dataset::append(const Dataset& more) {
  const auto kind_of = [](const Dataset& data) {
    return std::tuple(data.shape_, data.pixels_.empty(), data.labels_.empty(),
                      data.targets_.empty() ? Shape{} : data.targets_.dims().sample(),
                      data.targets_.empty(), data.keys_.values.empty(), data.keys_.starts.empty());
  };
  if (more.empty()) return;
  if (empty()) return void(*this = more);
  if (kind_of(*this) != kind_of(more)) fail("only samples of one shape and kind can be joined");
  size_ += more.size_;
  const auto join = [](auto& values, const auto& others) {
    values.insert(values.end(), others.begin(), others.end());
  };
  const auto join_tensors = [&](Tensor& tensor, const Tensor& other) {
    if (tensor.empty()) return;
    std::vector<float> values(tensor.begin(), tensor.end());
    join(values, other);
    tensor = Tensor(batch_of(size_, tensor.dims().sample()), std::move(values));
  };
  join(pixels_, more.pixels_);
  join(labels_, more.labels_);
  join(keys_.values, more.keys_.values);
  join(keys_.starts, more.keys_.starts);
  join_tensors(inputs_, more.inputs_);
  join_tensors(targets_, more.targets_);
}

Dataset Dataset::reshaped(Shape shape, bool channels_were_last) const {
  if (empty()) return {};
  if (shape.size() != shape_.size()) {
    fail("samples of {} cannot take the shape {}", to_string(shape_), to_string(shape));
  }
  Dataset result = *this;
  result.shape_ = shape;
  if (pixels_.empty())
    result.inputs_ = Tensor(batch_of(size_, shape), {inputs_.begin(), inputs_.end()});
  const auto move_channels = [&](const auto* from, auto* to) {
    for (int n = 0; n < size_; ++n, from += shape.size()) {
      for (int c = 0; c < shape.channels; ++c) {
        for (int i = 0; i < shape.pixels(); ++i) *to++ = from[i * shape.channels + c];
      }
    }
  };
  if (channels_were_last && pixels_.empty()) move_channels(inputs_.data(), result.inputs_.data());
  if (channels_were_last && !pixels_.empty()) move_channels(pixels_.data(), result.pixels_.data());
  return result;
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
