#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>

namespace tiny::detail {

template <class Integer>
constexpr Integer divide_up(Integer value, int divisor) {
  return (value + divisor - 1) / divisor;
}

template <class Integer>
constexpr Integer round_up(Integer value, int multiple) {
  return divide_up(value, multiple) * multiple;
}

// Memory for the kernels. It starts on a cache line, and has one spare line at its end so that a
// vector load may run past the last element. It never shrinks, so repeated steps allocate nothing.
template <class T>
class Buffer {
 public:
  // The contents are kept if the buffer has had this size before. Otherwise they are unspecified.
  T* resize(int64_t size) {
    if (size > capacity_) {
      const size_t bytes = size * sizeof(T) + line;
      data_.reset();
      capacity_ = size_ = 0;
      data_.reset(static_cast<T*>(::operator new (bytes, std::align_val_t{line})));
      std::memset(data_.get(), 0, bytes);
      capacity_ = size;
    }
    size_ = size;
    return data();
  }

  int64_t size() const { return size_; }
  T* data() { return data_.get(); }
  const T* data() const { return data_.get(); }
  T& operator[](int64_t i) { return data()[i]; }
  const T& operator[](int64_t i) const { return data()[i]; }

 private:
  static constexpr size_t line = 64;
  struct Free {
    void operator()(T* data) const { ::operator delete (data, std::align_val_t{line}); }
  };

  std::unique_ptr<T, Free> data_;
  int64_t size_ = 0, capacity_ = 0;
};

// Working memory that one kernel call cuts into equal slots, one for each worker or task.
class Scratch {
 public:
  void prepare(int slots, int64_t bytes_each) {
    slot_bytes_ = padded(bytes_each);
    memory_.resize(slots * slot_bytes_);
  }

  template <class T>
  T* slot(int index, int64_t byte_offset = 0) {
    return reinterpret_cast<T*>(memory_.data() + index * slot_bytes_ + byte_offset);
  }

  // Other memory, which a layer keeps across several kernel calls of one pass. All layers take turns
  // with it, so it is more likely to be in the cache than memory of their own.
  template <class T>
  T* keep(int64_t count) {
    return reinterpret_cast<T*>(kept_.resize(count * sizeof(T)));
  }

  // Room for `bytes`, and for a vector that runs past them, in whole cache lines.
  static int64_t padded(int64_t bytes) { return round_up(bytes, 64) + 64; }

 private:
  Buffer<std::byte> memory_, kept_;
  int64_t slot_bytes_ = 0;
};

}  // namespace tiny::detail
