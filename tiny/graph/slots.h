#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace tiny::detail {

// Hands out the numbers of buffers, so that a buffer is used again as soon as nobody needs its
// contents. A buffer is reused only for the same key: see sharing_key in kernels/base/buffer.h.
class Slots {
 public:
  int take(int64_t key) {
    const auto fits = [&](int slot) { return keys_[slot] == key; };
    const auto found = std::find_if(free_.rbegin(), free_.rend(), fits);
    if (found == free_.rend()) {
      keys_.push_back(key);
      return static_cast<int>(keys_.size()) - 1;
    }
    const int slot = *found;
    free_.erase(found.base() - 1);
    return slot;
  }
  void give_back(int slot) { free_.push_back(slot); }

  // Makes all buffers free, in such an order that the same calls get the same numbers again.
  void give_back_all() {
    free_.clear();
    for (int slot = static_cast<int>(keys_.size()) - 1; slot >= 0; --slot) free_.push_back(slot);
  }

  const std::vector<int64_t>& keys() const { return keys_; }

 private:
  std::vector<int64_t> keys_;  // of each buffer
  std::vector<int> free_;
};

}  // namespace tiny::detail
