// Converts whole tensors from floats to codes, and back.
#pragma once

#include <optional>

#include "../quantize/quantization.h"

namespace tiny {

struct QuantizeOptions {
  CodeType type = CodeType::uint8;
  bool symmetric = false;  // makes the zero point 0; the type must be int8
  // If this is set (0 to 3), each index along that axis gets a grid of its own.
  std::optional<int> axis = {};
  int bits = 8;  // the bit width of the codes
};

// Returns the smallest range that holds all values and 0. Throws if a value is NaN or infinite.
Range range_of(std::span<const float> values);

// Quantizes the values, with a grid that covers their range.
QuantizedTensor quantize(const Tensor& values, const QuantizeOptions& options = {});
// Quantizes the values with grids that you give: one grid, or one for each index along `axis`. The
// codes are int8 if min_code is negative.
QuantizedTensor quantize_on(const Tensor& values, std::vector<Quantization> grids, int axis = 0);
// Returns the real values that the codes stand for.
Tensor dequantize(const QuantizedTensor& codes);

namespace detail {
// Checks codes that come from a file or from the user. Throws if their number does not match their
// dims, or if they do not fit their grids.
void check_codes(const QuantizedTensor& codes);
}  // namespace detail

}  // namespace tiny
