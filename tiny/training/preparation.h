// Whether pictures are in the form of MNIST's digits.
#pragma once

#include "dataset.h"

namespace tiny {

// `digits` if the samples were made as MNIST's were: grey, an empty border, mass at the centre.
Preparation detect_preparation(const Dataset& data);

namespace detail {

// MNIST fits a digit into a box of 20x20, in a picture of 28x28.
inline constexpr float digit_share = 20.0F / 28;

bool is_prepared_digit(std::span<const uint8_t> pixels, Shape shape);

}  // namespace detail
}  // namespace tiny
