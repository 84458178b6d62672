// Looks 32 codes up at a time in a table of 256 bytes.
//
// vpshufb looks up in only 16 bytes, by the low four bits of each index, and gives 0 for a negative
// index. So each half of the table is cut into eight rows of 16, and each row is stored as its XOR
// with the row before it. Subtracting 16 again and again keeps an index non-negative up to its own
// row, so the XOR of the eight results is the entry of that row.
#include "look_up.h"

#include <immintrin.h>

namespace tiny::detail::avx2 {

void look_up(const uint8_t* table, const uint8_t* codes, int64_t count, uint8_t* result) {
  int64_t i = 0;
  if (count >= 32) {
    const auto row = [&](int k) {
      return _mm256_broadcastsi128_si256(
          _mm_loadu_si128(reinterpret_cast<const __m128i*>(table) + k));
    };
    __m256i changes[16];
    for (int k = 0; k < 16; ++k) changes[k] = k % 8 == 0 ? row(k) : row(k) ^ row(k - 1);
    const __m256i sixteen = _mm256_set1_epi8(16), top_bit = _mm256_set1_epi8(-128);
    for (; i + 32 <= count; i += 32) {
      // As int8, a code of the upper half is negative in `low`, and one of the lower half in
      // `high`.
      __m256i low = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(codes + i));
      __m256i high = low ^ top_bit, from_low = _mm256_setzero_si256(), from_high = from_low;
#pragma GCC unroll 8
      for (int k = 0; k < 8; ++k) {
        from_low ^= _mm256_shuffle_epi8(changes[k], low);
        from_high ^= _mm256_shuffle_epi8(changes[8 + k], high);
        low = _mm256_subs_epi8(low, sixteen);
        high = _mm256_subs_epi8(high, sixteen);
      }
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(result + i), from_low ^ from_high);
    }
  }
  for (; i < count; ++i) result[i] = table[codes[i]];
}

}  // namespace tiny::detail::avx2
