// TensorFlow Lite's 8-bit activations, as tables of the output code for each input code. Each table
// is computed with the same steps and types as the reference kernel, because a difference in the
// last bit can change a code.
#pragma once

#include "../../../kernels/ops/elementwise.h"

namespace tiny::detail::tflite {

// The nearest code, with halves going away from zero.
int nearest_code(float real, const Quantization& grid);

// The same values on another grid, where `ratio` is that of the two scales.
Table requantizing_table(const Quantization& from, const Quantization& to, double ratio);
// The same conversion, with the rounding of a uint8 concatenation.
Table concatenating_table(const Quantization& from, const Quantization& to);

Table relu_table(const Quantization& from, const Quantization& to, Range bounds);
Table leaky_relu_table(const Quantization& from, const Quantization& to, float slope);
Table hardswish_table(const Quantization& from, const Quantization& to);
Table sigmoid_table(const Quantization& from, const Quantization& to);
Table tanh_table(const Quantization& from, const Quantization& to);
Table elu_table(const Quantization& from, const Quantization& to);
Table gelu_table(const Quantization& from, const Quantization& to);
Table tanh_gelu_table(const Quantization& from, const Quantization& to);

}  // namespace tiny::detail::tflite
