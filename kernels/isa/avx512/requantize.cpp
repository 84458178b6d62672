// reference::requantize, 16 sums at a time. As in avx2/requantize.cpp, a shift of 33 or more needs
// only the product's high half.
#include "ops.h"

namespace tiny::detail::avx512 {
namespace {

using Ints = int32_t __attribute__((vector_size(64)));
using Longs = int64_t __attribute__((vector_size(64)));

// The even lanes' products, in 64 bits. Rounding twice adds 2^30 with the accumulator's sign.
template <bool twice>
__m512i products(Longs accumulator, Longs multiplier) {
  const auto product =
      Longs(_mm512_maskz_mul_epi32(0xFF, __m512i(accumulator), __m512i(multiplier)));
  return __m512i(twice ? product + (1 << 30) - (accumulator & int64_t{1} << 31) : product);
}

template <bool with_mask, bool twice = false>
void requantize_all(const int32_t* sums, const int32_t* bias, const int32_t* multiplier,
                    const int32_t* shift, Clamp clamp, uint8_t* codes, uint8_t* mask, int count) {
  const Ints low = Ints{} + clamp.min_code, high = Ints{} + clamp.max_code;
  const Ints high_halves{1, 17, 3, 19, 5, 21, 7, 23, 9, 25, 11, 27, 13, 29, 15, 31};
  for (int i = 0; i < count; i += 16) {
    const __mmask16 lanes = count - i >= 16 ? 0xFFFF : (1 << (count - i)) - 1;
    const auto load = [&](const int32_t* all) {
      return Ints(_mm512_maskz_loadu_epi32(lanes, all + i));
    };
    const Ints accumulator = load(sums) + load(bias);
    const auto a = Longs(accumulator), b = Longs(load(multiplier));
    const __m512i even = products<twice>(a, b), odd = products<twice>(a >> 32, b >> 32);
    const __m512i upper = _mm512_permutex2var_epi32(even, __m512i(high_halves), odd);
    // Shifts by one bit too few. Adding 1 and dropping that bit then rounds the result.
    const auto doubled = Ints(_mm512_maskz_srav_epi32(lanes, upper, __m512i(load(shift) - 33)));
    const Ints code = (doubled + (2 * clamp.zero_point + 1)) >> 1;
    const Ints raised = code < low ? low : code, clamped = raised > high ? high : raised;
    _mm512_mask_cvtepi32_storeu_epi8(codes + i, lanes, __m512i(clamped));
    if constexpr (with_mask) {
      const Ints passes = (code == clamped) & (accumulator > (clamp.relu ? 0 : INT32_MIN));
      _mm512_mask_cvtepi32_storeu_epi8(mask + i, lanes, __m512i(passes & 1));
    }
  }
}

}  // namespace

void requantize(const int32_t* sums, const int32_t* bias, const int32_t* multiplier,
                const int32_t* shift, Clamp clamp, uint8_t* codes, uint8_t* mask, int count) {
  (mask ? requantize_all<true> : requantize_all<false>)(sums, bias, multiplier, shift, clamp, codes,
                                                        mask, count);
}

void requantize_twice(const int32_t* sums, const int32_t* bias, const int32_t* multiplier,
                      const int32_t* shift, Clamp clamp, uint8_t* codes, uint8_t*, int count) {
  requantize_all<false, true>(sums, bias, multiplier, shift, clamp, codes, nullptr, count);
}

}  // namespace tiny::detail::avx512
