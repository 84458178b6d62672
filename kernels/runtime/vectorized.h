// vectorized<loop>(arguments...) runs a plain loop, which the compiler has vectorized for the
// current instruction set. So an element-wise loop is written only once. All copies give the same
// bits, because each lane does the same IEEE operations, and none is fused or reordered.
#pragma once

#include <cstdint>

#include "isa.h"
#include "lanes.h"

namespace tiny::detail {

#ifdef __x86_64__
// `flatten` inlines the loop and all that it calls, so no shared function is compiled for AVX2 or
// AVX-512.
template <auto loop, class... Arguments>
[[gnu::target("avx2"), gnu::flatten]] auto compiled_for_avx2(const Arguments&... arguments) {
  return loop(arguments...);
}

template <auto loop, class... Arguments>
[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl"), gnu::flatten]] auto compiled_for_avx512(
    const Arguments&... arguments) {
  return loop(arguments...);
}
#endif

// A loop that is written with generic vectors may have a `wide_loop`, which AVX-512 runs.
template <auto loop, auto wide_loop = loop, class... Arguments>
auto vectorized(const Arguments&... arguments) {
#ifdef __x86_64__
  const Loops loops = current_isa().loops;
  if (loops == Loops::avx512) return compiled_for_avx512<wide_loop>(arguments...);
  if (loops == Loops::avx2) return compiled_for_avx2<loop>(arguments...);
#endif
  return loop(arguments...);
}

// The compiler's generic vectors, for the few loops that it cannot vectorize by itself. Under
// vectorized<>, 32 bytes are one AVX2 register, and elsewhere two registers of 16 bytes. They need
// no alignment.
typedef uint32_t Words __attribute__((vector_size(32), aligned(1), may_alias));
typedef int32_t SignedWords __attribute__((vector_size(32), aligned(1), may_alias));

// GCC would do std::memcpy(to, from, 32) in two halves.
template <int bytes = 32>
void copy_vector(void* to, const void* from) {
  using Vector = typename VectorsOf<bytes>::Anywhere;
  static_assert(sizeof(Vector) == bytes && alignof(Vector) == 1);
  *static_cast<Vector*>(to) = *static_cast<const Vector*>(from);
}

// Adds sums to wider totals, which the `first` call starts afresh.
inline void carry(const int32_t* __restrict sums, int64_t* __restrict totals, int64_t count,
                  bool first) {
  for (int64_t i = 0; i < count; ++i) totals[i] = (first ? 0 : totals[i]) + sums[i];
}

// Prefetches `count` values into the cache, `ahead` values after `from`. The processor's own
// prefetcher stops at the end of every page. A prefetch is safe even if its address is invalid.
template <class T>
void prefetch(const T* from, int64_t ahead, int64_t count) {
  const auto first = reinterpret_cast<uintptr_t>(from) + ahead * sizeof(T);
  for (uintptr_t at = first; at < first + count * sizeof(T); at += 64) {
    __builtin_prefetch(reinterpret_cast<const void*>(at));  // NOLINT(performance-no-int-to-ptr)
  }
}

}  // namespace tiny::detail
