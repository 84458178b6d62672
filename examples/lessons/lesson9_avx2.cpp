// Lesson 9 of docs/course.md: one dot product, from the plain loop to AVX2.
//
// It prints:
//   plain 52800, in lanes 52800, fastest 52800
//   255 * 127 + 255 * 127 by vpmaddubsw: 32767
//   by the library, with every instruction set: 64770
//   exercise: 32640
#include <tiny/tiny.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <numeric>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace {

// Codes minus their zero points run from -255 to 255, so they need 16 bits. The kernels call this
// conversion "packing".
using Packed = std::array<int16_t, 32>;
using Lanes = std::array<int32_t, 8>;

int plain(const Packed& a, const Packed& b) {
  int sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

// Keeps eight sums side by side, and adds two products at a time to each. Integers may be added in
// any order, so the total is the same as in the plain loop.
int in_lanes(const Packed& a, const Packed& b) {
  Lanes sums{};
  for (size_t first = 0; first < a.size(); first += 16) {
    for (size_t lane = 0; lane < 8; ++lane) {
      const size_t i = first + 2 * lane;
      sums[lane] += a[i] * b[i] + a[i + 1] * b[i + 1];
    }
  }
  return std::accumulate(sums.begin(), sums.end(), 0);
}

#ifdef __x86_64__
// With AVX2, the inner loop of in_lanes takes two instructions: vpmaddwd and vpaddd.
[[gnu::target("avx2")]] int with_avx2(const Packed& a, const Packed& b) {
  __m256i sums = _mm256_setzero_si256();
  for (size_t first = 0; first < a.size(); first += 16) {
    const __m256i some_a = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(&a[first]));
    const __m256i some_b = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(&b[first]));
    sums = _mm256_add_epi32(sums, _mm256_madd_epi16(some_a, some_b));
  }
  Lanes lanes{};
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(lanes.data()), sums);
  return std::accumulate(lanes.begin(), lanes.end(), 0);
}
#endif

int fastest(const Packed& a, const Packed& b) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return with_avx2(a, b);
#endif
  return in_lanes(a, b);
}

// What vpmaddubsw computes in one lane. It multiplies bytes, so it does twice as many products at
// once. But it adds each pair of products in 16 bits, and a larger sum saturates.
int pair_of_bytes(int a0, int b0, int a1, int b1) {
  return std::clamp(a0 * b0 + a1 * b1, INT16_MIN, INT16_MAX);
}

}  // namespace

int main() {
  Packed a{}, b{};
  std::iota(a.begin(), a.end(), 1);
  b.fill(100);
  std::printf("plain %d, in lanes %d, fastest %d\n", plain(a, b), in_lanes(a, b), fastest(a, b));
  std::printf("255 * 127 + 255 * 127 by vpmaddubsw: %d\n", pair_of_bytes(255, 127, 255, 127));

  tiny::Network net({2});
  net.add(tiny::FullyConnected({.units = 1}));
  net.set_range("input", {0, 255});
  net.parameter("fc1.weight").value = tiny::Tensor({1, 2}, {127, 127});
  for (const std::string_view isa : tiny::available_isas()) {
    tiny::set_isa(isa);
    if (net.forward(tiny::Tensor({1, 2}, {255, 255}))[0] != 64770) return 1;
  }
  std::puts("by the library, with every instruction set: 64770");
  std::printf("exercise: %d\n", pair_of_bytes(255, 64, 255, 64));
}
