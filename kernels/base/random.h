#pragma once

#include <cstdint>
#include <span>
#include <utility>

namespace tiny {

// A random number generator (SplitMix64) that gives the same numbers on every platform. The
// standard library's distributions and std::shuffle do not promise that.
class Random {
 public:
  explicit Random(uint64_t seed = 1) : state_(seed) {}

  // Returns an independent generator for one purpose, such as one epoch or one layer. The same
  // `purpose` gives the same numbers, and this generator does not advance.
  Random stream(uint64_t purpose) const {
    return Random(Random(Random(state_).next() ^ purpose).next());
  }

  // Returns 64 random bits.
  uint64_t next() {
    uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
  }

  // Returns a whole number from 0 to bound - 1.
  int below(int bound) { return static_cast<int>(((next() >> 32) * bound) >> 32); }

  // Returns a real number from `low` to `high`. It is not inline, so that the caller's compiler
  // flags cannot change its rounding.
  float uniform(float low = 0, float high = 1);

  void shuffle(std::span<int> items) {
    for (int i = static_cast<int>(items.size()); i > 1; --i) {
      std::swap(items[i - 1], items[below(i)]);
    }
  }

 private:
  uint64_t state_;
};

}  // namespace tiny
