#pragma once

#include <cstdint>
#include <string>

namespace tiny {

// The bit width that a layer's weights were given, to fit the flash.
struct WeightWidth {
  std::string layer;
  int bits;
  int64_t bytes;  // of its weights
  bool is_clipped = false;
  // the error that this width alone adds to the output, divided by the output's variance
  double noise = 0;
};

}  // namespace tiny
