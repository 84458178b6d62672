// The inner loop of a depthwise convolution (see DepthwiseBand in ../runtime/isa.h), written once.
// It reads the codes as bytes, and puts the taps of a word together in registers:
//
//   taps a and b:      a0 a1 a2 ...  and  b0 b1 b2 ...
//   zip:               a0 b0 a1 b1 ...
//   zip with 0:        int16 (a0, b0) (a1, b1) ...            for pairs
//   zip with c and d:  (a0, b0, c0, d0) (a1, b1, c1, d1) ...  for quads
//
// Each word is then an operand of `Ops::multiply_add`, as in micro_kernel.h. That file also says
// why this one may call no shared inline function.
#pragma once

#include "requantize_kernel.h"

namespace tiny::detail::tiled {

template <class Ops, int per_word>
class DepthwiseMultiplier {
 public:
  static void run(const DepthwiseBand& band) {
    if (!band.requantization) return all_blocks<false>(band);
    switch (Rounder<Ops>::rounding_of(*band.requantization)) {
      case Rounds::once:
        return all_blocks<true, Rounds::once>(band);
      case Rounds::twice:
        return all_blocks<true, Rounds::twice>(band);
      case Rounds::twice_with_relu:
        return all_blocks<true, Rounds::twice_with_relu>(band);
    }
  }

 private:
  using Sum = typename Ops::Sum;
  static constexpr int width = 4 * Ops::lanes;  // the bytes of a vector, and the outputs of a block
  using Bytes = typename VectorsOf<width>::Bytes;
  using Words = typename VectorsOf<width>::Words;
  using Constants = typename Rounder<Ops>::Constants;
  typedef uint32_t FourWords __attribute__((vector_size(16), aligned(4), may_alias));

  // Interleaves a and b as x86 does, `size` bytes at a time: the first or the second halves of each
  // piece of 16 bytes.
  template <int half, int size, size_t... i>
  static Bytes zip(Bytes a, Bytes b, std::index_sequence<i...>) {
    return __builtin_shufflevector(
        a, b,
        (i / 16 * 16 + 8 * half + i % 16 / (2 * size) * size + i % size + i / size % 2 * width)...);
  }
  template <int half, int size = 1>
  static Bytes zip(Bytes a, Bytes b) {
    return zip<half, size>(a, b, std::make_index_sequence<width>());
  }

  // After the zips, piece p of a vector has four neighbouring outputs, from output 16 * p on.
  template <size_t... p>
  static void store_pieces(int32_t* to, Words sums, std::index_sequence<p...>) {
    ((*reinterpret_cast<FourWords*>(to + 16 * p) =
          __builtin_shufflevector(sums, sums, 4 * p, 4 * p + 1, 4 * p + 2, 4 * p + 3)),
     ...);
  }
  static Words load_pieces(const int32_t* from) {
    const auto two = [from](int p) {
      return __builtin_shufflevector(*reinterpret_cast<const FourWords*>(from + 16 * p),
                                     *reinterpret_cast<const FourWords*>(from + 16 * p + 16), 0, 1,
                                     2, 3, 4, 5, 6, 7);
    };
    if constexpr (width == 32) {
      return two(0);
    } else {
      return __builtin_shufflevector(two(0), two(2), 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13,
                                     14, 15);
    }
  }

  // Adds the products of one block of outputs to its four vectors of sums.
  [[gnu::always_inline]] static void multiply(const DepthwiseBand& band, const uint8_t* codes,
                                              const std::byte* weights, Sum (&sums)[4]) {
    const int32_t* const end = band.taps + per_word * band.words;
    for (const int32_t* tap = band.taps; tap < end; tap += per_word, weights += 4 * width) {
      const auto read = [&](int i) {
        return Bytes(Ops::load(reinterpret_cast<const std::byte*>(codes) + tap[i]));
      };
      const Bytes a = read(0), b = read(1);
      const Bytes c = per_word == 4 ? read(2) : Bytes{}, d = per_word == 4 ? read(3) : Bytes{};
      constexpr int size = per_word / 2;
      const Bytes low = zip<0>(a, b), other_low = zip<0>(c, d);
      Ops::multiply_add(sums[0], Sum(zip<0, size>(low, other_low)), Ops::load(weights));
      Ops::multiply_add(sums[1], Sum(zip<1, size>(low, other_low)), Ops::load(weights + width));
      const Bytes high = zip<1>(a, b), other_high = zip<1>(c, d);
      Ops::multiply_add(sums[2], Sum(zip<0, size>(high, other_high)),
                        Ops::load(weights + 2 * width));
      Ops::multiply_add(sums[3], Sum(zip<1, size>(high, other_high)),
                        Ops::load(weights + 3 * width));
    }
  }

  template <bool writes_codes, Rounds rounds = Rounds::once>
  [[gnu::noinline]] static void all_blocks(const DepthwiseBand& given) {
    const DepthwiseBand band = given;  // a copy cannot be changed by the stores
    const Requantization target = writes_codes ? *band.requantization : Requantization{};
    const Rounder<Ops> rounder(target.clamp);
    // The last block may spill into the place of the first, so it is written before the first.
    for (int first = (band.period - 1) / width * width; first >= 0; first -= width) {
      const std::byte* weights = band.weights + ptrdiff_t{4} * first * band.words;
      Sum starts[4];
      Constants constants[4]{};
#pragma GCC unroll 4
      for (int part = 0; part < 4; ++part) {
        const auto* totals = reinterpret_cast<const std::byte*>(band.weight_sums + first);
        Words start = Words(Ops::load(totals + part * width)) * -band.zero_point;
        if constexpr (writes_codes) {
          const int channel = first % band.channels + 4 * part;
          constants[part] = Constants::of(
              target, [channel](const int32_t* array) { return load_pieces(array + channel); });
          start += constants[part].bias;
        }
        starts[part] = Sum(start);
      }

      for (int row = 0; row < band.rows; ++row) {
        const uint8_t* codes = band.codes + ptrdiff_t{row} * band.row_step + first;
        const int end = (row + 1) * band.count;
        for (int at = row * band.count + first; at < end; at += band.period) {
          Sum sums[4] = {starts[0], starts[1], starts[2], starts[3]};
          multiply(band, codes, weights, sums);
          codes += band.codes_step;
          typename Rounder<Ops>::Ints doubled[4];
#pragma GCC unroll 4
          for (int part = 0; part < 4; ++part) {
            if constexpr (writes_codes) {
              doubled[part] =
                  Rounder<Ops>::template doubled_steps<rounds>(sums[part], constants[part]);
            } else {
              store_pieces(band.sums + at + 4 * part, Words(sums[part]),
                           std::make_index_sequence<width / 16>());
            }
          }
          if constexpr (writes_codes) {  // packing undoes the order of the zips
            Rounder<Ops>::store(target.codes + at, rounder.codes(doubled),
                                band.rows * band.count - at);
          }
        }
      }
    }
  }
};

}  // namespace tiny::detail::tiled
