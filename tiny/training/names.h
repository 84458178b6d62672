// The words that checkpoints and the command use for each choice, in the order of its enum.
#pragma once

#include <span>
#include <string>

#include "../../layers/names.h"

namespace tiny::detail {

inline constexpr auto optimizer_names =
    words("sgd", "nesterov", "adam", "adamw", "rmsprop", "adagrad");
inline constexpr auto schedule_names = words("constant", "step", "linear", "cosine");
inline constexpr auto loss_names = words("auto", "cross-entropy", "mse", "mae", "bce");
inline constexpr auto calibration_names = words("minmax", "percentile", "mse");

template <class Enum>
std::string name_of(Enum choice, std::span<const std::string_view> names) {
  return std::string(names[static_cast<size_t>(choice)]);
}

}  // namespace tiny::detail
