// Max pooling and average pooling. `Value` is float or uint8_t.
#pragma once

#include <vector>

#include "../base/buffer.h"
#include "../base/geometry.h"
#include "../quantize/operands.h"
#include "../quantize/tflite_rounding.h"

namespace tiny::detail {

// A larger code is a larger value, so codes are pooled as they are, and keep their range. If
// `winners` is not null, the tuned kernel stores there which tap was largest, for the gradient.
template <class Value>
void max_pool(const Pooling& pool, int batch, const Value* input, Value* output,
              Buffer<Value>* winners = nullptr);

// Whether each input lies in exactly one window of 2x2, as is usual.
bool tiles_by_2x2(const Pooling& pool);

// Each gradient goes to the first largest value of its window.
template <class Value>
void max_pool_gradient(const Pooling& pool, int batch, const Value* input,
                       const Buffer<Value>& winners, const float* gradient, float* input_gradient);

// Gives the averages as real values. `scale` is the input's scale, or 1 for floats.
template <class Value>
void average_pool(const Pooling& pool, int batch, Images<Value> input, float scale, float* output);

void average_pool_gradient(const Pooling& pool, int batch, const float* gradient,
                           float* input_gradient);

// code = clamp(zero_point + rescale(sum of (input code - input zero point))), where the rescale
// holds the division.
struct IntegerAverage {
  Pooling pool;
  Quantization input, output;
  std::vector<Rescale> rescales;  // one, or one for each divisor from 1 up if the divisor varies

  void plan(const Pooling& pooling, const Quantization& from, const Quantization& to,
            Requantizing rule = Requantizing::once);
  Rescale rescale(int divisor) const { return rescales[rescales.size() > 1 ? divisor - 1 : 0]; }
  void run(int batch, const uint8_t* codes, uint8_t* result, uint8_t* mask = nullptr) const;
};

}  // namespace tiny::detail
