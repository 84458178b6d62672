// How a model scales its inputs and its real-valued outputs. docs/scaling.md is the manual.
#pragma once

#include <vector>

namespace tiny {

// A rising function that is made of straight pieces. It maps from[i] to to[i], and is a straight
// line between these points. The first and the last piece continue without end. A Bend with no
// points changes nothing.
struct Bend {
  std::vector<float> from = {}, to = {};

  bool empty() const { return from.empty(); }
  bool operator==(const Bend&) const = default;
};

// The layers work on (bend(value) - mean) / deviation. The lists have one entry for the whole
// sample, one for each channel, or one for each value. Empty lists mean that nothing is scaled.
struct Scaling {
  std::vector<float> mean = {}, deviation = {};
  std::vector<Bend> bends = {};  // one for each mean, or none if all maps are straight lines
  // Only for a forecast, whose maps work on changes. For each channel, this is the index of a value
  // of the input sample: a last step of the window. That value is subtracted from the channel
  // before the map. The last steps of the input itself stay as they are.
  std::vector<int> changes_from = {};

  bool empty() const { return mean.empty(); }
  bool operator==(const Scaling&) const = default;
};

}  // namespace tiny
