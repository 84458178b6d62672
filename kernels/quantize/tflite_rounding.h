// A model from TensorFlow Lite keeps that tool's rounding, so it gives exactly the same codes.
// docs/tflite.md has an example.
//
// We round sum * multiplier / 2^shift once. TensorFlow Lite first rounds at bit 31, halves upwards,
// and then again at bit `shift`, halves away from zero. Together that is our formula with one more
// term, 2^30 with the sum's sign. A shift of 31 or less leaves nothing to round again.
#pragma once

#include "quantization.h"

namespace tiny::detail {

// How a frozen layer gets from its integers to its output's codes.
enum class Requantizing {
  once,
  tflite,
  tflite_per_tensor,  // the same, but the input's and the weights' scales are multiplied in float
  tflite_pool,        // an average of the bare int8 codes, with halves going away from zero
  tflite_uint8_pool,  // the same of uint8 codes
};

// The multiplier and the shift that TensorFlow Lite chooses. Sums must fit an int32.
Rescale tflite_rescale(double real);

}  // namespace tiny::detail
