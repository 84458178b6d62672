// How a model maps its inputs and its real-valued outputs. docs/scaling.md is the manual.
#pragma once

#include <vector>

namespace tiny {

// A rising, piecewise-linear function: it takes from[i] to to[i], and is straight between those
// points. Its first and its last piece go on for ever. With no points, it changes nothing.
struct Bend {
  std::vector<float> from = {}, to = {};

  bool empty() const { return from.empty(); }
  bool operator==(const Bend&) const = default;
};

// The layers work on (bend(value) - mean) / deviation. There is one such map for all values of a
// sample, one for each channel, or one for each value. Empty lists leave the values as they are.
struct Scaling {
  std::vector<float> mean = {}, deviation = {};
  std::vector<Bend> bends = {};  // one for each mean, or none if all maps are straight lines

  bool empty() const { return mean.empty(); }
  bool operator==(const Scaling&) const = default;
};

}  // namespace tiny
