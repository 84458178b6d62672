#pragma once

#include <vector>

namespace tiny::detail {

// Hands out the numbers of buffers, so that a buffer is used again as soon as nobody needs its
// contents. A few buffers then serve all layers, and they stay in the cache.
class Slots {
 public:
  int take() {
    if (free_.empty()) return count_++;
    const int slot = free_.back();
    free_.pop_back();
    return slot;
  }
  void give_back(int slot) { free_.push_back(slot); }

  void clear() {
    free_.clear();
    count_ = 0;
  }

 private:
  std::vector<int> free_;
  int count_ = 0;
};

}  // namespace tiny::detail
