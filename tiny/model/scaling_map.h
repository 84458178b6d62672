#pragma once

#include <vector>

namespace tiny {

// The layers work on (value - mean) / deviation. There is one pair of those for all values of a
// sample, one for each channel, or one for each value. Empty lists leave the values as they are.
struct Scaling {
  std::vector<float> mean = {}, deviation = {};

  bool empty() const { return mean.empty(); }
  bool operator==(const Scaling&) const = default;
};

}  // namespace tiny
