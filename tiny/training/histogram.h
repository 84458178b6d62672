#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "../../kernels/quantize/quantization.h"

namespace tiny::detail {

// Counts values in equal bins, to choose a range for them. Zeros are not counted, because every
// grid holds 0 exactly, and after a ReLU the many zeros would hide the other values.
class Histogram {
 public:
  explicit Histogram(Range whole) : whole_(whole) {}
  void add(std::span<const float> values);  // the values must lie within `whole`

  // The range that leaves out (100 - percentile) percent of the values at each end.
  Range percentile_range(double percentile) const;
  // The range for which rounding and clipping together cause the least squared error.
  Range least_squares_range(int bits) const;

 private:
  static constexpr int bins = 4096;  // 16 bins for each code, so that rounding errors can be seen

  float edge(double bin) const;
  double squared_error(Range range, int bits) const;

  Range whole_;
  std::vector<int64_t> counts_ = std::vector<int64_t>(bins);
};

}  // namespace tiny::detail
