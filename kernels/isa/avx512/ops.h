// The vector operations that tiled/micro_kernel.h asks for. Two instruction sets compile this file,
// with different flags, so each names itself in `Owner` and gets types of its own.
#pragma once

#include <immintrin.h>

#include <cstddef>

#include "../../runtime/isa.h"

namespace tiny::detail::avx512 {

// There are vector registers for more rows, but each row also needs a general one for its address.
struct Tiling {
  static constexpr int lanes = 16, tall = 8, short_rows = 8;
};

struct FloatOps : Tiling {
  using Sum = __m512;
  static Sum zero() { return _mm512_setzero_ps(); }
  static __m512 load(const std::byte* at) { return _mm512_loadu_ps(at); }
  static __m512 broadcast(const std::byte* at) {
    return _mm512_set1_ps(*reinterpret_cast<const float*>(at));
  }
  static void multiply_add(Sum& sum, __m512 a, __m512 b) { sum = _mm512_fmadd_ps(a, b, sum); }
  static void store(std::byte* at, Sum sum, bool add) {
    _mm512_storeu_ps(at, add ? _mm512_add_ps(sum, load(at)) : sum);
  }
};

template <class Owner>
struct IntegerOps : Tiling {
  using Sum = __m512i;
  static Sum zero() { return _mm512_setzero_si512(); }
  static __m512i load(const void* at) { return _mm512_loadu_si512(at); }
  static __m512i broadcast(const std::byte* at) {
    int32_t word = 0;
    __builtin_memcpy(&word, at, sizeof word);
    return _mm512_set1_epi32(word);
  }
  static void store(std::byte* at, Sum sum, bool add) {
    _mm512_storeu_si512(at, add ? _mm512_add_epi32(sum, load(at)) : sum);
  }
};

// For quads, whose codes still have their zero point.
template <class Owner>
struct OffsetOps : IntegerOps<Owner> {
  static __m512i start(const int32_t* column_sums, int32_t zero_point) {
    return _mm512_mullo_epi32(_mm512_loadu_si512(column_sums), _mm512_set1_epi32(-zero_point));
  }
};

// The parts that the instruction set with VNNI uses unchanged.
void multiply_floats(const Tile& tile);
void multiply_lanewise_floats(const Tile& tile);
void requantize(const int32_t* sums, const int32_t* bias, const int32_t* multiplier,
                const int32_t* shift, Clamp clamp, uint8_t* codes, uint8_t* mask, int count);
void requantize_twice(const int32_t* sums, const int32_t* bias, const int32_t* multiplier,
                      const int32_t* shift, Clamp clamp, uint8_t* codes, uint8_t* mask, int count);

}  // namespace tiny::detail::avx512
