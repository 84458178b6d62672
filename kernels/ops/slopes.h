#pragma once

#include <array>
#include <cstdint>

namespace tiny::detail {

// A real number for each input code.
using RealTable = std::array<float, 256>;

// The backward pass of a function of one code: result[i] = gradient[i] * slopes[codes[i]].
void multiply_by_slopes(const RealTable& slopes, const uint8_t* codes, const float* gradient,
                        int64_t count, float* result);

}  // namespace tiny::detail
