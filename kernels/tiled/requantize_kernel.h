// reference::requantize on four vectors of sums at a time, written once for x86. The micro-kernel
// and the depthwise kernel call it on sums that are still in registers. micro_kernel.h says why
// this file may call no shared inline function.
//
// AVX2 has no arithmetic shift for 64 bits, and needs none. With a shift of 33 or more the rounding
// term is a multiple of 2^32, so the product's low half cannot matter:
//
//   (product + 2^(shift-1)) >> shift  ==  (high half + 2^(shift-33)) >> (shift-32)
//
// Besides `lanes` and `load`, an instruction set supplies these `Ops`:
//
//   multiply_even   the 64-bit products of the even lanes
//   high_halves     the high halves of the even and of the odd lanes' products, in order
//   pack_words      two vectors of int32 as one of int16, saturating
//   add_shorts      a sum of int16, saturating
//   pack_shorts     two vectors of int16 as one of uint8, saturating
#pragma once

#include <numeric>
#include <utility>

#include "../runtime/isa.h"
#include "../runtime/lanes.h"

namespace tiny::detail::tiled {

// Rounding twice adds 2^30 with the accumulator's sign. After a ReLU, every negative accumulator
// gets the lowest code anyway, so its sign need not be looked at.
enum class Rounds { once, twice, twice_with_relu };

template <class Ops>
class Rounder {
  static constexpr int lanes = Ops::lanes, width = 4 * lanes;
  using Sum = typename Ops::Sum;
  using Shorts = typename VectorsOf<width>::Shorts;
  using Words = typename VectorsOf<width>::Words;
  using Longs = typename VectorsOf<width>::Longs;

 public:
  using Bytes = typename VectorsOf<width>::Bytes;
  using Ints = typename VectorsOf<width>::Ints;

  // The constants for one vector of sums.
  struct Constants {
    Words bias, multiplier, odd_multiplier, shift;

    // load(array) reads the vector's entries of one array.
    template <class Load>
    static Constants of(const Requantization& all, const Load& load) {
      return {Words(load(all.bias)), Words(load(all.multiplier)), Words(load(all.multiplier + 1)),
              Words(load(all.shift)) - 33};
    }
    static Constants at(const Requantization& all, ptrdiff_t first) {
      return of(all, [first](const int32_t* array) { return load_words(array + first); });
    }
  };

  Rounder() = default;
  explicit Rounder(Clamp clamp)
      : offset_(Shorts{} + static_cast<int16_t>(2 * clamp.zero_point + 1)),
        low_(Bytes{} + static_cast<uint8_t>(clamp.min_code)),
        high_(Bytes{} + static_cast<uint8_t>(clamp.max_code)) {}

  static Rounds rounding_of(const Requantization& all) {
    if (!all.rounds_twice) return Rounds::once;
    return all.clamp.zero_point <= all.clamp.min_code ? Rounds::twice_with_relu : Rounds::twice;
  }

  // `sums` include the bias. This shifts by one bit too few. `codes` then rounds in int16: it adds
  // 1 and drops that bit.
  template <Rounds rounds>
  static Ints doubled_steps(Sum sums, const Constants& constants) {
    const auto accumulators = Longs(sums);
    const Sum even = products<rounds>(accumulators, constants.multiplier);
    const Sum odd = products<rounds>(accumulators >> 32, constants.odd_multiplier);
    return Ints(Ops::high_halves(even, odd)) >> Ints(constants.shift);
  }

  // x86 packs each piece of 16 bytes alone. Piece p of the result has four codes of each vector.
  Bytes codes(const Ints (&doubled)[4]) const {
    return clamped(unclamped(doubled[0], doubled[1]), unclamped(doubled[2], doubled[3]));
  }

  // Puts such codes in the order of the four vectors.
  static Bytes in_order(Bytes packed) {
    return in_order(Words(packed), std::make_index_sequence<lanes>());
  }

  static void store(uint8_t* to, Bytes bytes, ptrdiff_t room) {
    if (room >= width) [[likely]] {
      __builtin_memcpy(to, &bytes, width);
    } else {
      const Bytes copy = bytes;
      __builtin_memcpy(to, &copy, room);
    }
  }

  // Isa::requantize and Isa::requantize_twice.
  template <bool twice>
  static void run(const int32_t* sums, const int32_t* bias, const int32_t* multiplier,
                  const int32_t* shift, Clamp clamp, uint8_t* codes, uint8_t* mask, int count) {
    const Requantization all{bias, multiplier, shift, clamp, twice, codes};
    if constexpr (!twice) {
      mask ? run_as<Rounds::once, true>(sums, all, mask, count)
           : run_as<Rounds::once, false>(sums, all, mask, count);
    } else if (rounding_of(all) == Rounds::twice) {
      run_as<Rounds::twice, false>(sums, all, mask, count);
    } else {
      run_as<Rounds::twice_with_relu, false>(sums, all, mask, count);
    }
  }

 private:
  static Sum load_words(const int32_t* at) {
    return Ops::load(reinterpret_cast<const std::byte*>(at));
  }

  template <Rounds rounds>
  static Sum products(Longs accumulators, Words multipliers) {
    auto all = Longs(Ops::multiply_even(Sum(accumulators), Sum(multipliers)));
    if (rounds != Rounds::once) all += 1 << 30;
    if (rounds == Rounds::twice) all -= accumulators & uint64_t{1} << 31;
    return Sum(all);
  }

  // Saturating to int16 keeps a value that is far out of range far out of range.
  Shorts unclamped(Ints first, Ints second) const {
    return Shorts(Ops::add_shorts(Ops::pack_words(Sum(first), Sum(second)), Sum(offset_))) >> 1;
  }

  Bytes clamped(Shorts first, Shorts second) const {
    const auto bytes = Bytes(Ops::pack_shorts(Sum(first), Sum(second)));
    const Bytes raised = bytes < low_ ? low_ : bytes;
    return raised > high_ ? high_ : raised;
  }

  template <size_t... i>
  static Bytes in_order(Words packed, std::index_sequence<i...>) {
    return Bytes(
        __builtin_shufflevector(packed, packed, (i % (lanes / 4) * 4 + i / (lanes / 4))...));
  }

  // The clip mask of two vectors, with 1 or 0 in each int16.
  static Sum passes(Shorts codes, Sum first, Sum second, Clamp clamp) {
    const auto all = [](int value) { return Shorts{} + static_cast<int16_t>(value); };
    const Shorts is_inside = (codes > all(clamp.min_code - 1)) & (codes < all(clamp.max_code + 1));
    const Shorts is_positive = Shorts(Ops::pack_words(first, second)) > 0;
    return Sum(is_inside & (is_positive | all(clamp.relu ? 0 : -1)) & 1);
  }

  template <Rounds rounds, bool with_mask>
  static void run_as(const int32_t* sums, const Requantization all, uint8_t* mask, int count) {
    const Rounder rounder(all.clamp);
    const auto four_vectors = [&](ptrdiff_t first, ptrdiff_t room) __attribute__((always_inline)) {
      Ints doubled[4];
      Sum accumulators[4];
#pragma GCC unroll 4
      for (int v = 0; v < 4; ++v) {
        const ptrdiff_t i =
            first + (v * lanes < room ? v * lanes : 0);  // reads little past the end
        const Constants constants = Constants::at(all, i);
        accumulators[v] = Sum(Words(load_words(sums + i)) + constants.bias);
        doubled[v] = doubled_steps<rounds>(accumulators[v], constants);
      }
      if constexpr (with_mask) {
        const auto half = [&](int v) {
          return passes(rounder.unclamped(doubled[v], doubled[v + 1]), accumulators[v],
                        accumulators[v + 1], all.clamp);
        };
        store(mask + first, in_order(Bytes(Ops::pack_shorts(half(0), half(2)))), room);
      }
      store(all.codes + first, in_order(rounder.codes(doubled)), room);
    };
    ptrdiff_t first = 0;
    for (; first + width <= count; first += width) four_vectors(first, width);
    if (first < count) four_vectors(first, count - first);
  }

  Shorts offset_;
  Bytes low_, high_;
};

// Turns the sums of the micro-kernel's tiles into codes. A tile is `vectors` vectors wide.
template <class Ops, int vectors>
class TileWriter {
 public:
  // For all tiles whose first column is `column`. Without a target, the bias is 0, and `write` must
  // not be called.
  TileWriter(const Requantization* target, int column) {
    for (Constants& constants : constants_) constants.bias = Words{};
    if (!target) return;
    rounder_ = Rounder<Ops>(target->clamp);
    rounds_ = Rounder<Ops>::rounding_of(*target);
    codes_ = target->codes + column;
    for (int v = 0; v < vectors; ++v) constants_[v] = Constants::at(*target, column + v * lanes);
  }

  // A sum starts from its bias, which saves adding the bias afterwards.
  typename Ops::Sum plus_bias(typename Ops::Sum start, int vector) const {
    return typename Ops::Sum(Words(start) + constants_[vector].bias);
  }

  template <int height>
  [[gnu::always_inline]] void write(const typename Ops::Sum (&sums)[height][vectors],
                                    const int32_t* c_rows) const {
    if (rounds_ == Rounds::once) return write_as<Rounds::once>(sums, c_rows);
    if (rounds_ == Rounds::twice) return write_as<Rounds::twice>(sums, c_rows);
    write_as<Rounds::twice_with_relu>(sums, c_rows);
  }

 private:
  static constexpr int lanes = Ops::lanes;
  using Constants = typename Rounder<Ops>::Constants;
  using Words = typename VectorsOf<4 * lanes>::Words;

  // Takes four vectors at a time. If fewer are left, the last one is repeated.
  template <Rounds rounds, int height>
  [[gnu::always_inline]] void write_as(const typename Ops::Sum (&sums)[height][vectors],
                                       const int32_t* c_rows) const {
    constexpr int count = height * vectors, side_by_side = std::gcd(vectors, 4);
    // The sums fill the registers. Hiding `this` makes GCC leave the constants in memory.
    const TileWriter* self = this;
    asm volatile("" : "+r"(self));
    uint8_t* const codes = self->codes_;
#pragma GCC unroll 4
    for (int first = 0; first < count; first += 4) {
      typename Rounder<Ops>::Ints doubled[4];
#pragma GCC unroll 4
      for (int k = 0; k < 4; ++k) {
        const int i = first + k < count ? first + k : count - 1;
        doubled[k] = Rounder<Ops>::template doubled_steps<rounds>(sums[i / vectors][i % vectors],
                                                                  self->constants_[i % vectors]);
      }
      const auto bytes = Rounder<Ops>::in_order(self->rounder_.codes(doubled));
#pragma GCC unroll 4
      for (int k = 0; k < 4; k += side_by_side) {
        const int i = first + k;
        if (i >= count) break;
        __builtin_memcpy(codes + (c_rows[i / vectors] >> 2) + i % vectors * lanes,
                         reinterpret_cast<const uint8_t*>(&bytes) + k * lanes,
                         side_by_side * lanes);
      }
    }
  }

  Rounder<Ops> rounder_;
  Constants constants_[vectors];
  Rounds rounds_ = Rounds::once;
  uint8_t* codes_ = nullptr;
};

}  // namespace tiny::detail::tiled
