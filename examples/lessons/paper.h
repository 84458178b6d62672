// Helpers for the lessons: networks of one layer, whose numbers are easy to work out on paper.
#pragma once

#include <tiny/tiny.h>

#include <algorithm>
#include <cstdio>
#include <utility>
#include <vector>

// Makes a network with one layer, which is named "layer". Its inputs run from -1 to 1.55, so they
// have the scale 0.01 and the zero point 100. If the largest weight of each filter is 1.27, the
// weights have the scale 0.01 too.
inline tiny::Network paper_network(tiny::Shape input, tiny::LayerDescription layer,
                                   const std::vector<float>& weights) {
  tiny::Network net(input, {.rounding = tiny::Rounding::nearest});
  net.add(std::move(layer), "layer");
  net.set_range("input", {-1, 1.55F});
  std::copy(weights.begin(), weights.end(), net.parameter("layer.weight").value.begin());
  return net;
}

inline void print(const tiny::Trace& trace) { std::fputs(to_string(trace).c_str(), stdout); }

// Prints the accumulators of the layer's first channel, in rows and columns.
inline void print_accumulators(const tiny::Recording& recording) {
  const tiny::Dims dims = recording.values("layer").dims();
  for (int y = 0; y < dims.h; ++y) {
    for (int x = 0; x < dims.w; ++x) {
      std::printf("%7d", static_cast<int>(recording.trace("layer", {0, y, x}).accumulator));
    }
    std::puts("");
  }
}
