// Calibration prepares a trained network for quantization. It runs samples through the network in
// float, and chooses each layer's range from the values that the layer gives.
#pragma once

#include "../../kernels/base/function_ref.h"
#include "../graph/network.h"
#include "dataset.h"

namespace tiny {

// A narrower range has finer steps between its codes, but it clips more values. Each method
// balances these two errors in a different way.
enum class CalibrationMethod {
  min_max,        // covers all values, and so clips nothing
  percentile,     // clips a fixed fraction of the values at each end
  least_squares,  // has the least squared error at the network's activation_bits
};

struct CalibrationOptions {
  CalibrationMethod method = CalibrationMethod::min_max;
  // That method clips (100 - percentile)% of the values at each end.
  double percentile = 99.99;
  // How many samples are used. The same samples are chosen each time. For min_max, they include the
  // samples with the smallest and largest inputs.
  int samples = 2048;
};

// Replaces all ranges of the network, and changes nothing else. The data needs no labels. With
// least_squares, the network gets the ranges of the usual method if those score better on the data.
void calibrate(Network& network, const Dataset& data, const CalibrationOptions& options = {});

namespace detail {

// This is min_max, except for a text model.
CalibrationMethod usual_calibration(Task task);

// Sets the ranges by this method, even if they score badly.
void measure_ranges(Network& network, const Dataset& data, const CalibrationOptions& options);

// Measures the ranges of the usual method on a copy of the network, and lets `adjust` change them.
// If the frozen copy scores better, then `network` gets its ranges, and the result is true.
bool take_usual_ranges_if_better(Network& network, const Dataset& data, int samples,
                                 FunctionRef<void(Network&)> adjust);

}  // namespace detail
}  // namespace tiny
