#include "radix_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <numeric>

namespace tiny::detail {
namespace {

// An integer that rises with the value. The bits of a negative float fall as the value rises, so
// they are all inverted. A positive float only gets its top bit set.
uint32_t rising_bits(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return bits ^ (-(bits >> 31) | 0x80000000U);
}

}  // namespace

// Each pass sorts by one digit of 11 bits, from the lowest to the highest. A pass keeps the order
// of values whose digits are equal, so the work of the earlier passes is not lost.
void radix_sort(std::vector<float>& values) {
  constexpr int digit_bits = 11, digits = 1 << digit_bits;
  if (values.size() < digits / 8) return std::sort(values.begin(), values.end());
  std::vector<float> sorted(values.size());
  for (int shift = 0; shift < 32; shift += digit_bits) {
    const auto digit_of = [=](float value) { return (rising_bits(value) >> shift) % digits; };
    std::array<uint32_t, digits + 1> places{};  // where the next value with each digit goes
    for (const float value : values) ++places[digit_of(value) + 1];
    std::partial_sum(places.begin(), places.end(), places.begin());
    for (const float value : values) sorted[places[digit_of(value)]++] = value;
    values.swap(sorted);
  }
}

}  // namespace tiny::detail
