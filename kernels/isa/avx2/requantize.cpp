// reference::requantize, 32 sums at a time.
//
// AVX2 has no arithmetic shift for 64 bits, and needs none. With a shift of 33 or more the rounding
// term is a multiple of 2^32, so the product's low half cannot matter:
//
//   (product + 2^(shift-1)) >> shift  ==  (high half + 2^(shift-33)) >> (shift-32)
#include "ops.h"

namespace tiny::detail::avx2 {
namespace {

__m256i load(const int32_t* at) { return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(at)); }

// Rounding twice adds 2^30 with the accumulator's sign. After a ReLU, every negative accumulator
// gets the lowest code anyway, so its sign need not be looked at.
enum class Rounding { once, twice, twice_with_relu };

// The products of the even lanes, in 64 bits.
template <Rounding rounding>
__m256i products(__m256i accumulator, __m256i multiplier) {
  const __m256i product = _mm256_mul_epi32(accumulator, multiplier);
  if (rounding == Rounding::once) return product;
  const __m256i term = _mm256_set1_epi64x(1 << 30);
  if (rounding == Rounding::twice_with_relu) return _mm256_add_epi64(product, term);
  const __m256i sign = _mm256_and_si256(accumulator, _mm256_set1_epi64x(int64_t{1} << 31));
  return _mm256_add_epi64(product, _mm256_sub_epi64(term, sign));
}

template <Rounding rounding>
__m256i rescale(__m256i accumulator, __m256i multiplier, __m256i shift) {
  const __m256i even = products<rounding>(accumulator, multiplier);
  const __m256i odd =
      products<rounding>(_mm256_srli_epi64(accumulator, 32), _mm256_srli_epi64(multiplier, 32));
  const __m256i high = _mm256_blend_epi32(_mm256_shuffle_epi32(even, 0xF5), odd, 0xAA);
  // Shifts by one bit too few. The code below rounds in int16: it adds 1 and drops that bit.
  return _mm256_srav_epi32(high, _mm256_sub_epi32(shift, _mm256_set1_epi32(33)));
}

// The packing instructions work on each 128-bit half apart. This puts the bytes back in order.
void store_in_order(uint8_t* at, __m256i bytes, int count) {
  bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
  if (count >= 32) return _mm256_storeu_si256(reinterpret_cast<__m256i*>(at), bytes);
  __builtin_memcpy(at, &bytes, count);
}

template <bool with_mask, Rounding rounding = Rounding::once>
void requantize_all(const int32_t* sums, const int32_t* bias, const int32_t* multiplier,
                    const int32_t* shift, Clamp clamp, uint8_t* codes, uint8_t* mask, int count) {
  const __m256i offset = _mm256_set1_epi16(static_cast<int16_t>(2 * clamp.zero_point + 1));
  const __m256i low = _mm256_set1_epi16(static_cast<int16_t>(clamp.min_code));
  const __m256i high = _mm256_set1_epi16(static_cast<int16_t>(clamp.max_code));
  const __m256i without_relu = _mm256_set1_epi16(clamp.relu ? 0 : -1);
  for (int first = 0; first < count; first += 32) {
    __m256i clamped[2], passes[2];
    for (int half = 0; half < 2; ++half) {
      // Buffers may be read 16 values past their end, but not 31.
      const int i = first + 16 * half < count ? first + 16 * half : first, j = i + 8;
      const __m256i a = _mm256_add_epi32(load(sums + i), load(bias + i));
      const __m256i b = _mm256_add_epi32(load(sums + j), load(bias + j));
      // Saturating to int16 keeps a value that is far out of range far out of range.
      const __m256i doubled =
          _mm256_packs_epi32(rescale<rounding>(a, load(multiplier + i), load(shift + i)),
                             rescale<rounding>(b, load(multiplier + j), load(shift + j)));
      const __m256i code = _mm256_srai_epi16(_mm256_adds_epi16(doubled, offset), 1);
      clamped[half] = _mm256_min_epi16(_mm256_max_epi16(code, low), high);
      const __m256i positive = _mm256_cmpgt_epi16(_mm256_packs_epi32(a, b), _mm256_setzero_si256());
      passes[half] = _mm256_and_si256(_mm256_cmpeq_epi16(code, clamped[half]),
                                      _mm256_or_si256(positive, without_relu));
    }
    store_in_order(codes + first, _mm256_packus_epi16(clamped[0], clamped[1]), count - first);
    if constexpr (with_mask) {
      store_in_order(mask + first, _mm256_abs_epi8(_mm256_packs_epi16(passes[0], passes[1])),
                     count - first);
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
  const auto kernel = clamp.zero_point <= clamp.min_code
                          ? requantize_all<false, Rounding::twice_with_relu>
                          : requantize_all<false, Rounding::twice>;
  kernel(sums, bias, multiplier, shift, clamp, codes, nullptr, count);
}

}  // namespace tiny::detail::avx2
