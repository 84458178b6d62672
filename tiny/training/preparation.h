// Detects whether pictures look like MNIST's digits.
#pragma once

#include "dataset.h"

namespace tiny {

// Returns `digits` if the pictures are made as MNIST's are: grey, with an empty border, and with
// their centre of mass in the middle. Otherwise it returns `resize`.
Preparation detect_preparation(const Dataset& data);

namespace detail {

// MNIST fits a digit into a box of 20x20, in a picture of 28x28.
inline constexpr float digit_share = 20.0F / 28;

bool is_prepared_digit(std::span<const uint8_t> pixels, Shape shape);

}  // namespace detail
}  // namespace tiny
