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
void requantize(const int32_t* sums, const int32_t* bias, const int32_t* multiplier,
                const int32_t* shift, Clamp clamp, uint8_t* codes, uint8_t* mask, int count);
void requantize_twice(const int32_t* sums, const int32_t* bias, const int32_t* multiplier,
                      const int32_t* shift, Clamp clamp, uint8_t* codes, uint8_t* mask, int count);

}  // namespace tiny::detail::avx2
