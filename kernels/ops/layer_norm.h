// Layer norm and RMS norm. A row is the channels of one step. With z = (x - mean) / deviation,
//
//   output[c] = z[c] * weight[c] + bias[c]
//
// Layer norm takes the mean and the deviation over the row. RMS norm is the same with a mean of 0.
#pragma once

#include <span>
#include <vector>

#include "../base/exact_sums.h"
#include "../quantize/quantization.h"
#include "../runtime/team.h"

namespace tiny::detail {

struct NormShape {
  static constexpr int most_channels = 1 << 14;  // so that z is at most 2^7

  int channels;
  bool subtracts_mean;
  double epsilon;
};

// The weights and the bias, which may be empty.
struct NormWeights {
  std::span<const float> weight, bias;
};

void normalize_rows(const NormShape& shape, NormWeights weights, int64_t rows, const float* input,
                    float* output);

// The same on codes, in integers alone.
class IntegerNorm {
 public:
  // What turns one row's codes into z * 2^12.
  struct Row {
    int32_t centre;  // a code near the mean
    int32_t factor;  // 2^22 / the deviation in codes
    int32_t offset;  // (mean - centre) * factor

    int32_t z(int code) const { return ((code - centre) * factor - offset + (1 << 9)) >> 10; }
  };

  void set_input(const NormShape& shape, const Quantization& grid);
  void set_output(NormWeights weights, const Quantization& grid);

  // From the sum of a row's codes and of their squares, both after subtracting the zero point.
  Row row_for(int32_t sum, int32_t squares) const;

  // Writes each row's Row, and returns the range of the real outputs. It needs no set_output.
  Range measure(NormWeights weights, int64_t rows, const uint8_t* input, Row* measured) const;
  // `measured` and `mask` may be null.
  void run(int64_t rows, const uint8_t* input, const Row* measured, uint8_t* output,
           uint8_t* mask) const;

  NormShape shape{};
  Quantization input_grid, output_grid;
  int64_t epsilon = 0;  // in units of (the input's scale / channels)^2 / 2^16
  // An output's code is its zero point + (z * multiplier + bias) / 2^shift, rounded.
  std::vector<int32_t> multipliers, biases;
  int shift = 1;
};

// The backward pass is in float, also on codes. With g = d output * weight:
//
//   d input = (g - mean of g - z * mean of g * z) / deviation     RMS norm has no "mean of g"
//   d weight += sum of d output * z;   d bias += sum of d output
class NormBackward {
 public:
  struct Call {
    NormShape shape;
    Dims dims;
    const float* weight;
    const float* gradient;
    float *input_gradient, *weight_gradient, *bias_gradient;  // each may be null
    Share share;
  };

  void run(const Call& call, const float* input);
  void run(const Call& call, const uint8_t* input, const Quantization& grid,
           const IntegerNorm::Row* measured);

 private:
  template <class Rows>
  void run_on(const Call& call, const Rows& rows);

  Scratch samples_;  // for each sample: its sums for the weights and the bias, and a row of z
  ExactSums exact_;
};

}  // namespace tiny::detail
