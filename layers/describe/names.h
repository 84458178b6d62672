// The words that files and the command use for each choice, in the order of its enum.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

namespace tiny::detail {

template <class... Words>
constexpr auto words(Words... each) {
  return std::array<std::string_view, sizeof...(Words)>{each...};
}

template <class Enum>
std::string name_of(Enum choice, std::span<const std::string_view> names) {
  return std::string(names[static_cast<size_t>(choice)]);
}

inline constexpr auto alignment_names = words("edges", "corners", "origin");
inline constexpr auto arithmetic_names = words("float", "simulated", "int8", "weight-only");
inline constexpr auto weight_scheme_names = words("per-channel", "per-tensor");
inline constexpr auto range_rule_names = words("dynamic", "tracked");
inline constexpr auto rounding_names = words("stochastic", "nearest");
inline constexpr auto requantizing_names =
    words("once", "tflite", "tflite-per-tensor", "tflite-pool", "tflite-uint8-pool");
inline constexpr auto initializer_names = words("he", "xavier", "lecun");
inline constexpr auto output_form_names = words("auto", "codes", "float");

}  // namespace tiny::detail
