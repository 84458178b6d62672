// The inner loop of a depthwise convolution (see DepthwiseRow in ../runtime/isa.h), written once.
// It reads the codes as bytes, and pairs two taps in registers:
//
//   tap a:       a0 a1 a2 ...
//   tap b:       b0 b1 b2 ...
//   zip:         a0 b0 a1 b1 ...
//   zip with 0:  int16 (a0, b0) (a1, b1) ...
//
// Each pair is then one word for `Ops::multiply_add`, as in micro_kernel.h. That file also says why
// this one may call no shared inline function.
#pragma once

#include <utility>

#include "../runtime/isa.h"

namespace tiny::detail::tiled {

template <int bytes>
struct VectorsOf {
  typedef uint8_t Bytes __attribute__((vector_size(bytes)));
  typedef int32_t Words __attribute__((vector_size(bytes)));
};

template <class Ops>
class DepthwiseMultiplier {
 public:
  static void run(const DepthwiseRow& given) {
    const DepthwiseRow row = given;  // a copy cannot be changed by the stores
    // The last block may spill into the place of the first, so it is written before the first.
    for (int first = (row.period - 1) / width * width; first >= 0; first -= width) {
      const auto* weights = reinterpret_cast<const std::byte*>(row.weights + 2 * first * row.pairs);
      Sum starts[4];
      for (int part = 0; part < 4; ++part) {
        const auto totals =
            Ops::load(reinterpret_cast<const std::byte*>(row.weight_sums + first) + part * width);
        starts[part] = Sum(Words(totals) * -row.zero_point);
      }
      const uint8_t* codes = row.codes + first;
      for (int at = first; at < row.count; at += row.period, codes += row.codes_step) {
        block(row, codes, weights, starts, row.sums + at);
      }
    }
  }

 private:
  using Sum = typename Ops::Sum;
  static constexpr int width = 4 * Ops::lanes;  // the bytes of a vector, and the outputs of a block
  using Bytes = typename VectorsOf<width>::Bytes;
  using Words = typename VectorsOf<width>::Words;
  typedef int32_t FourWords __attribute__((vector_size(16), aligned(4), may_alias));

  // Interleaves a and b as x86 does: the first or the second halves of each piece of 16 bytes.
  template <int half, size_t... i>
  static Bytes zip(Bytes a, Bytes b, std::index_sequence<i...>) {
    return __builtin_shufflevector(a, b, (i / 16 * 16 + 8 * half + i % 16 / 2 + i % 2 * width)...);
  }
  template <int half>
  static Bytes zip(Bytes a, Bytes b) {
    return zip<half>(a, b, std::make_index_sequence<width>());
  }

  // Piece p of a vector of sums has four neighbouring outputs, from output 16 * p on.
  template <size_t... p>
  static void store(int32_t* to, Words sums, std::index_sequence<p...>) {
    ((*reinterpret_cast<FourWords*>(to + 16 * p) =
          __builtin_shufflevector(sums, sums, 4 * p, 4 * p + 1, 4 * p + 2, 4 * p + 3)),
     ...);
  }

  [[gnu::always_inline]] static void block(const DepthwiseRow& row, const uint8_t* codes,
                                           const std::byte* weights, const Sum* starts,
                                           int32_t* to) {
    Sum sums[4] = {starts[0], starts[1], starts[2], starts[3]};
    const auto* const bytes = reinterpret_cast<const std::byte*>(codes);
    for (const int32_t* tap = row.taps; tap < row.taps + 2 * row.pairs; tap += 2) {
      const Bytes a = Bytes(Ops::load(bytes + tap[0])), b = Bytes(Ops::load(bytes + tap[1]));
      const Bytes low = zip<0>(a, b), high = zip<1>(a, b), zeros{};
      Ops::multiply_add(sums[0], Sum(zip<0>(low, zeros)), Ops::load(weights));
      Ops::multiply_add(sums[1], Sum(zip<1>(low, zeros)), Ops::load(weights + width));
      Ops::multiply_add(sums[2], Sum(zip<0>(high, zeros)), Ops::load(weights + 2 * width));
      Ops::multiply_add(sums[3], Sum(zip<1>(high, zeros)), Ops::load(weights + 3 * width));
      weights += 4 * width;
    }
#pragma GCC unroll 4
    for (int part = 0; part < 4; ++part) {
      store(to + 4 * part, Words(sums[part]), std::make_index_sequence<width / 16>());
    }
  }
};

}  // namespace tiny::detail::tiled
