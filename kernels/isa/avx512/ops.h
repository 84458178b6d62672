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

  // For tiled/requantize_kernel.h. A full mask avoids a false warning of GCC 12.
  static Sum multiply_even(Sum a, Sum b) { return _mm512_maskz_mul_epi32(0xFF, a, b); }
  static Sum high_halves(Sum even, Sum odd) {
    const Sum places = _mm512_setr_epi32(1, 17, 3, 19, 5, 21, 7, 23, 9, 25, 11, 27, 13, 29, 15, 31);
    return _mm512_permutex2var_epi32(even, places, odd);
  }
  static Sum pack_words(Sum a, Sum b) { return _mm512_packs_epi32(a, b); }
  static Sum add_shorts(Sum a, Sum b) { return _mm512_adds_epi16(a, b); }
  static Sum pack_shorts(Sum a, Sum b) { return _mm512_packus_epi16(a, b); }

  // For tiled/look_up_kernel.h.
  static Sum repeat_row(const uint8_t* at) {
    return _mm512_maskz_broadcast_i32x4(0xFFFF,
                                        _mm_loadu_si128(reinterpret_cast<const __m128i*>(at)));
  }
  static Sum pick_bytes(Sum row, Sum places) { return _mm512_shuffle_epi8(row, places); }
  static Sum subtract_bytes(Sum a, Sum b) { return _mm512_subs_epi8(a, b); }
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

}  // namespace tiny::detail::avx512
