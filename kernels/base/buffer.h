#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <new>
#include <vector>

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
    if (size_ != size) size_ = size;  // a write would take the cache line from other threads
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

// Layers can take turns with one buffer, which then stays in the cache. But each thread works on
// the same fraction of every batch. If the layers' sizes differed, a thread would write where
// another thread has just been, and that is slow. So only batches with the same key share a buffer:
// those whose samples have one size, or those that are too large for any cache.
inline int64_t sharing_key(int batch, int64_t sample_bytes) {
  return batch * sample_bytes > 16 << 20 ? 0 : sample_bytes;
}

// Working memory for one kernel call, with one slot for each worker or task.
class Scratch {
 public:
  void prepare(int slots, int64_t bytes_each) {
    if (std::ssize(slots_) < slots) slots_.resize(slots);
    for (int i = 0; i < slots; ++i) slots_[i].resize(padded(bytes_each));
  }

  template <class T>
  T* slot(int index, int64_t byte_offset = 0) {
    return reinterpret_cast<T*>(slots_[index].data() + byte_offset);
  }

  // Other memory, for a batch that a layer keeps across several kernel calls of one pass.
  template <class T>
  T* keep(int batch, int64_t sample_size) {
    const int64_t bytes = sample_size * sizeof(T);
    return reinterpret_cast<T*>(kept_[sharing_key(batch, bytes)].resize(batch * bytes));
  }

  // Room for `bytes`, and for a vector that runs past them, in whole cache lines.
  static int64_t padded(int64_t bytes) { return round_up(bytes, 64) + 64; }

 private:
  std::vector<Buffer<std::byte>> slots_;
  std::map<int64_t, Buffer<std::byte>> kept_;
};

}  // namespace tiny::detail
