// The vector operations that tiled/micro_kernel.h asks for. Two instruction sets compile this file,
// with different flags, so each names itself in `Owner` and gets types of its own.
#pragma once

#include <immintrin.h>

#include <cstddef>

#include "../../runtime/isa.h"

namespace tiny::detail::avx2 {

// 6 x 2 accumulators, two vectors of weights, one broadcast and one product: all 16 registers.
// Other tiles (2x32, 3x32, 2x48, 3x24 outputs) and a form without broadcasts gain 5% at most.
struct Tiling {
  static constexpr int lanes = 8, tall = 8, short_rows = 6;
};

struct FloatOps : Tiling {
  using Sum = __m256;
  static Sum zero() { return _mm256_setzero_ps(); }
  static __m256 load(const std::byte* at) {
    return _mm256_loadu_ps(reinterpret_cast<const float*>(at));
  }
  static __m256 broadcast(const std::byte* at) {
    return _mm256_set1_ps(*reinterpret_cast<const float*>(at));
  }
  static void multiply_add(Sum& sum, __m256 a, __m256 b) { sum = _mm256_fmadd_ps(a, b, sum); }
  static void store(std::byte* at, Sum sum, bool add) {
    _mm256_storeu_ps(reinterpret_cast<float*>(at), add ? _mm256_add_ps(sum, load(at)) : sum);
  }
};

template <class Owner>
struct IntegerOps : Tiling {
  using Sum = __m256i;
  static Sum zero() { return _mm256_setzero_si256(); }
  static __m256i load(const std::byte* at) {
    return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(at));
  }
  static __m256i broadcast(const std::byte* at) {
    int32_t word = 0;
    __builtin_memcpy(&word, at, sizeof word);
    return _mm256_set1_epi32(word);
  }
  static void store(std::byte* at, Sum sum, bool add) {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(at),
                        add ? _mm256_add_epi32(sum, load(at)) : sum);
  }

  // For tiled/requantize_kernel.h.
  static Sum multiply_even(Sum a, Sum b) { return _mm256_mul_epi32(a, b); }
  static Sum high_halves(Sum even, Sum odd) {
    return _mm256_blend_epi32(_mm256_shuffle_epi32(even, 0xF5), odd, 0xAA);
  }
  static Sum pack_words(Sum a, Sum b) { return _mm256_packs_epi32(a, b); }
  static Sum add_shorts(Sum a, Sum b) { return _mm256_adds_epi16(a, b); }
  static Sum pack_shorts(Sum a, Sum b) { return _mm256_packus_epi16(a, b); }

  // For tiled/look_up_kernel.h.
  static Sum repeat_row(const uint8_t* at) {
    return _mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i*>(at)));
  }
  static Sum pick_bytes(Sum row, Sum places) { return _mm256_shuffle_epi8(row, places); }
  static Sum subtract_bytes(Sum a, Sum b) { return _mm256_subs_epi8(a, b); }
};

// For quads, whose codes still have their zero point.
template <class Owner>
struct OffsetOps : IntegerOps<Owner> {
  static __m256i start(const int32_t* column_sums, int32_t zero_point) {
    return _mm256_mullo_epi32(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(column_sums)),
                              _mm256_set1_epi32(-zero_point));
  }
};

// The parts that later x86 instruction sets use unchanged.
void multiply_floats(const Tile& tile);
void multiply_lanewise_floats(const Tile& tile);

}  // namespace tiny::detail::avx2
