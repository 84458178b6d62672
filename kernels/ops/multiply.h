// The product of two tensors, value by value. An axis of length 1 is "broadcast": its one value is
// multiplied by all of the other tensor's values along that axis. So Cx1x1 scales each channel, and
// 1xHxW scales each pixel.
#pragma once

#include "../quantize/tflite_rounding.h"

namespace tiny::detail {

struct MulShapes {
  Shape a, b, output;
};

void multiply_reals(const MulShapes& shapes, int batch, const float* a, const float* b,
                    float* result);

// d a = d output * b, summed over the outputs that shared one value of a
void multiply_gradient(const MulShapes& shapes, int batch, const float* gradient, const float* b,
                       float* a_gradient);

// code = clamp(zero_point + rescale((a - its zero point) * (b - its zero point)))
struct IntegerMul {
  MulShapes shapes;
  int a_zero_point, b_zero_point;
  float unit;  // the real value of a product of 1
  Quantization output;
  Rescale rescale;

  IntegerMul(const MulShapes& all, const Quantization& a, const Quantization& b,
             const Quantization& to, Requantizing rule = Requantizing::once);

  // Its absolute value is at most 255 * 255.
  int product(int a, int b) const { return (a - a_zero_point) * (b - b_zero_point); }
  Range range(int batch, const uint8_t* a, const uint8_t* b) const;  // of the real products
  void run(int batch, const uint8_t* a, const uint8_t* b, uint8_t* result,
           uint8_t* mask = nullptr) const;
};

}  // namespace tiny::detail
