#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace tiny {

// The size of one sample. {10} is a plain vector of ten values.
struct Shape {
  int channels = 1, height = 1, width = 1;

  int pixels() const { return height * width; }
  int size() const { return channels * height * width; }
  bool operator==(const Shape&) const = default;
};

// The size of a whole tensor. For a batch it is N, C, H, W: samples, channels, height and width.
// For weights, `n` is the number of output channels.
struct Dims {
  int n = 0, c = 1, h = 1, w = 1;

  Shape sample() const { return {c, h, w}; }
  int64_t size() const { return int64_t{n} * c * h * w; }
  bool operator==(const Dims&) const = default;
};

inline Dims batch_of(int samples, Shape shape) {
  return {samples, shape.channels, shape.height, shape.width};
}

std::string to_string(Shape shape);  // "1x28x28"
std::string to_string(Dims dims);    // "64x1x28x28"

// An array of floats with four axes, in N, C, H, W order. Indices are not checked.
class Tensor {
 public:
  Tensor() = default;
  explicit Tensor(Dims dims);  // filled with zeros
  Tensor(Dims dims, std::vector<float> values);

  // Changes the size, and reuses the memory if it is large enough. The values are then unspecified.
  void resize(Dims dims);

  Dims dims() const { return dims_; }
  int64_t size() const { return static_cast<int64_t>(values_.size()); }
  bool empty() const { return values_.empty(); }

  float& operator()(int n, int c = 0, int y = 0, int x = 0) { return values_[index(n, c, y, x)]; }
  float operator()(int n, int c = 0, int y = 0, int x = 0) const {
    return values_[index(n, c, y, x)];
  }
  float& operator[](int64_t i) { return values_[i]; }
  float operator[](int64_t i) const { return values_[i]; }
  std::span<const float> sample(int n) const {
    return {data() + index(n, 0, 0, 0), static_cast<size_t>(dims_.sample().size())};
  }

  float* data() { return values_.data(); }
  const float* data() const { return values_.data(); }
  float* begin() { return data(); }
  float* end() { return data() + size(); }
  const float* begin() const { return data(); }
  const float* end() const { return data() + size(); }

  bool operator==(const Tensor&) const = default;

 private:
  int64_t index(int n, int c, int y, int x) const {
    return ((int64_t{n} * dims_.c + c) * dims_.h + y) * dims_.w + x;
  }

  Dims dims_;
  std::vector<float> values_;
};

// Returns the index of the largest score. If several are equally large, it returns the first.
int argmax(std::span<const float> scores);

}  // namespace tiny
