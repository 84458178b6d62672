#include "integer_gradient.h"

#include "../runtime/vectorized.h"

namespace tiny::detail {
namespace {

// Returns the OR of all absolute values, which has the same bit width as the largest of them.
uint32_t all_bits_loop(const int32_t* __restrict sums, int64_t count) {
  uint32_t bits = 0;
  for (int64_t i = 0; i < count; ++i) bits |= std::abs(sums[i]);
  return bits;
}

// shift_at_random in 32 bits. Returns whether any code is not 0.
bool narrow_loop(const int32_t* __restrict sums, int shift, uint32_t key, uint8_t* __restrict codes,
                 int count) {
  int any = 0;
  for (int i = 0; i < count; ++i) {
    const auto fraction = static_cast<int32_t>(random_bits(key, i) >> 1 >> (31 - shift));
    const int code = saturate((sums[i] + fraction) >> shift, -most_gradient, most_gradient);
    codes[i] = static_cast<uint8_t>(code + IntegerGradient::zero_point);
    any |= code;
  }
  return any != 0;
}

void slopes_loop(const uint8_t* __restrict codes, const int16_t* __restrict slopes,
                 const uint8_t* __restrict outputs, Clamp ends, int32_t* __restrict sums,
                 int count) {
  for (int i = 0; i < count; ++i) {
    const int code = codes[i] - IntegerGradient::zero_point;
    sums[i] = code * slopes[i] * follows(outputs[i], code, ends);
  }
}

}  // namespace

std::vector<int16_t> Slopes::spelt_out(int size) const {
  if (run == 0) return values;
  std::vector<int16_t> all(size);
  for (int i = 0; i < size; ++i) all[i] = values[i / run % values.size()];
  return all;
}

void IntegerGradient::narrow(const Buffer<int32_t>& sums, int exponent, uint32_t key,
                             int least_shift) {
  const int count = static_cast<int>(sums.size());
  const int shift =
      std::max(least_shift, shift_to_codes(vectorized<all_bits_loop>(sums.data(), count)));
  is_zero_ = !vectorized<narrow_loop>(sums.data(), shift, key, codes_.resize(count), count);
  exponent_ = exponent + shift;
}

// The sum is exact. But if the exponents differ by more than 22, the smaller gradient is skipped.
void IntegerGradient::merge(IntegerGradient& other, uint32_t key, Buffer<int32_t>& sums) {
  constexpr int most_apart = 22;
  if (other.is_zero_) return;
  if (is_zero_ || other.exponent_ > exponent_ + most_apart) return std::swap(*this, other);
  if (exponent_ > other.exponent_ + most_apart) return;
  const int least = std::min(exponent_, other.exponent_);
  sums.resize(size());
  for (int64_t i = 0; i < size(); ++i) {
    sums[i] = (*this)[i] * (1 << (exponent_ - least)) + other[i] * (1 << (other.exponent_ - least));
  }
  narrow(sums, least, key);
}

void IntegerGradient::times_slopes(const std::vector<int16_t>& slopes, const uint8_t* inputs,
                                   const uint8_t* outputs, Clamp ends,
                                   Buffer<int32_t>& sums) const {
  sums.resize(size());
  for (int64_t i = 0; inputs && i < size(); ++i) {
    sums[i] = follows(outputs[i], (*this)[i], ends) ? (*this)[i] * slopes[inputs[i]] : 0;
  }
  const int count = static_cast<int>(slopes.size());
  for (int64_t at = 0; !inputs && at < size(); at += count) {
    vectorized<slopes_loop>(codes() + at, slopes.data(), outputs + at, ends, &sums[at], count);
  }
}

}  // namespace tiny::detail
