#include "merging.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include "../base/fail.h"
#include "../runtime/per_channel.h"

namespace tiny::detail {
namespace {

constexpr int run_length = 1024;  // sums are built on the stack, this many at a time

// One input's term: factor * (code - zero point).
template <class Number>
struct AddTerm {
  const uint8_t* codes;
  int zero_point;
  Number factor;

  Number of(int code) const { return factor * static_cast<Number>(code - zero_point); }
};

template <class Number>
void add_term_loop(AddTerm<Number> term, bool first, Number* __restrict sums, int count) {
  for (int i = 0; i < count; ++i) sums[i] = (first ? 0 : sums[i]) + term.of(term.codes[i]);
}

// Returns the code of a sum, and the clip mask's byte.
std::pair<uint32_t, uint32_t> round_sum(int32_t sum, int shift, Clamp limits) {
  const int32_t code = limits.zero_point + ((sum + (1 << (shift - 1))) >> shift);
  return {saturate(code, limits.min_code, limits.max_code), passes_gradient(code, sum, limits)};
}

void round_sums(const int32_t* __restrict sums, int shift, Clamp limits, uint8_t* __restrict codes,
                uint8_t* __restrict mask, int count) {
  for (int i = 0; i < count; ++i) {
    const auto [code, passes] = round_sum(sums[i], shift, limits);
    codes[i] = static_cast<uint8_t>(code);
    if (mask) mask[i] = static_cast<uint8_t>(passes);
  }
}

// The usual add has two inputs. Its loops read four codes as one word, and take them apart with
// shifts. That is twice as fast as widening bytes, which moves values between a vector's lanes.
template <class Number>
std::array<Number, 4> four_sums(AddTerm<Number> a, AddTerm<Number> b, int64_t word) {
  uint32_t first = 0, second = 0;
  std::memcpy(&first, a.codes + 4 * word, 4);
  std::memcpy(&second, b.codes + 4 * word, 4);
  const auto sum = [&](int bit) { return a.of(first >> bit & 255) + b.of(second >> bit & 255); };
  return {sum(0), sum(8), sum(16), sum(24)};
}

void add_words_loop(AddTerm<int32_t> a, AddTerm<int32_t> b, int shift, Clamp limits,
                    uint8_t* __restrict codes, uint8_t* __restrict mask, int64_t words) {
  for (int64_t word = 0; word < words; ++word) {
    const std::array sums = four_sums(a, b, word);
    uint32_t four_codes = 0, four_passes = 0;
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      const auto [code, passes] = round_sum(sums[i], shift, limits);
      four_codes |= code << 8 * i;
      four_passes |= passes << 8 * i;
    }
    std::memcpy(codes + 4 * word, &four_codes, 4);
    if (mask) std::memcpy(mask + 4 * word, &four_passes, 4);
  }
}

Extremes word_extremes_loop(AddTerm<float> a, AddTerm<float> b, int64_t words) {
  Extremes extremes;
  for (int64_t word = 0; word < words; ++word) {
    const std::array sums = four_sums(a, b, word);
#pragma GCC unroll 4
    for (const float sum : sums) extremes.add(sum);
  }
  return extremes;
}

// IntegerAdd::term for TensorFlow Lite, in 32 bits. The 20 low bits of (code - zero point) * 2^20
// are 0, so all of Rescale::apply can be divided by 2^20. The multiplier and the rounding term are
// then cut at bit 11, and each half is small enough. The shift is at least 31, as a factor is at
// most 1/2.
struct RoundedTerm {
  int32_t zero_point, high, low, half_high, half_low, second_rounding, shift;

  RoundedTerm(const Quantization& grid, Rescale factor)
      : zero_point(grid.zero_point),
        high(factor.multiplier >> 11),
        low(factor.multiplier & 2047),
        half_high(factor.shift == 31 ? 0 : 1 << (factor.shift - 32)),
        half_low(factor.shift == 31 ? 1024 : 0),
        second_rounding(factor.rounds_twice ? 1024 : 0),
        shift(factor.shift - 31) {}

  int32_t of(int code) const {
    const int32_t centred = code - zero_point;
    const int32_t fine =
        centred * low + half_low + (centred < 0 ? -second_rounding : second_rounding);
    return (centred * high + half_high + (fine >> 11)) >> shift;
  }
};

void rounded_terms_loop(RoundedTerm a_term, RoundedTerm b_term, const uint8_t* __restrict a,
                        const uint8_t* __restrict b, int32_t* __restrict sums, int count) {
  for (int i = 0; i < count; ++i) sums[i] = a_term.of(a[i]) + b_term.of(b[i]);
}

// Copies rows of `channels` codes that follow one another, to places that lie `pitch` apart.
void spread_rows(const uint8_t* __restrict codes, int rows, int channels, uint8_t* __restrict to,
                 int pitch) {
  const auto copy_by = [&]<int bytes>() {
    for (int row = 0; row < rows; ++row, codes += channels, to += pitch) {
      for (int c = 0; c + bytes < channels; c += bytes) copy_vector<bytes>(to + c, codes + c);
      copy_vector<bytes>(to + channels - bytes, codes + channels - bytes);  // this one may overlap
    }
  };
  if (channels >= 32) return copy_by.operator()<32>();
  if (channels >= 8) return copy_by.operator()<8>();
  for (int c = 0; c < channels; ++c) {
    for (int row = 0; row < rows; ++row) to[int64_t{row} * pitch + c] = codes[row * channels + c];
  }
}

}  // namespace

Table rescaling_table(const Quantization& from, const Quantization& to) {
  const Rescale rescale = Rescale::of(double{from.scale} / to.scale);
  Table table{};
  for (int code = 0; code < 256; ++code) {
    table[code] = static_cast<uint8_t>(saturate<int64_t>(
        to.zero_point + rescale.apply(code - from.zero_point), to.min_code, to.max_code));
  }
  return table;
}

void IntegerAdd::plan(const Quantization& to, bool with_relu, Requantizing rule) {
  output = to;
  relu = with_relu;
  rounds_terms = rule != Requantizing::once;
  factors.clear();
  double largest = 0;
  for (const Quantization& input : inputs) largest = std::max<double>(largest, input.scale);
  if (rounds_terms) {
    if (inputs.size() != 2) fail("TensorFlow Lite's rounding is for a sum of two inputs");
    for (const auto& input : inputs) factors.push_back(tflite_rescale(input.scale / (2 * largest)));
    rescale = tflite_rescale(2 * largest / (0x1p20 * to.scale));
    to_codes_.emplace(rescale, output);
    return;
  }
  const int bits = 22 - static_cast<int>(std::bit_width(inputs.size() - 1));
  int exponent = 0;
  std::frexp(largest / to.scale, &exponent);
  rescale = {1, std::clamp(bits - exponent, 1, 30)};
  for (const Quantization& input : inputs) {
    const double exact = std::ldexp(double{input.scale} / to.scale, rescale.shift);
    factors.push_back(
        {static_cast<int32_t>(std::min(exact + 0.5, std::ldexp(1, bits))), rescale.shift});
  }
}

int32_t IntegerAdd::term(int input, int code) const {
  const int centred = code - inputs[input].zero_point;
  return rounds_terms ? static_cast<int32_t>(factors[input].apply(int64_t{centred} * (1 << 20)))
                      : factors[input].multiplier * centred;
}

Range IntegerAdd::range(std::span<const uint8_t* const> codes, int64_t count) const {
  return range_over_pieces(count, [&](int64_t first, int64_t length) {
    const auto term = [&](size_t i, int64_t at) {
      return AddTerm<float>{codes[i] + at, inputs[i].zero_point, inputs[i].scale};
    };
    const int64_t words = inputs.size() == 2 ? length / 4 : 0;
    Extremes extremes = vectorized<word_extremes_loop>(term(0, first), term(1, first), words);
    std::array<float, run_length> sums;
    for_periods(first + 4 * words, length - 4 * words, run_length, [&](int64_t at, int n) {
      for (size_t i = 0; i < inputs.size(); ++i) {
        vectorized<add_term_loop<float>>(term(i, at), i == 0, sums.data(), n);
      }
      extremes.merge(vectorized<extremes_loop>(sums.data(), n));
    });
    return extremes;
  });
}

void IntegerAdd::run(std::span<const uint8_t* const> codes, int64_t count, uint8_t* result,
                     uint8_t* mask) const {
  Pieces(count).run(
      [&](int64_t first, int64_t length, int) { run_part(codes, first, length, result, mask); });
}

void IntegerAdd::run_part(std::span<const uint8_t* const> codes, int64_t first, int64_t count,
                          uint8_t* result, uint8_t* mask) const {
  if (rounds_terms) {
    const RoundedTerm a(inputs[0], factors[0]), b(inputs[1], factors[1]);
    return to_codes_->run(first, count, result, nullptr, [&](int64_t at, int n, int32_t* sums) {
      vectorized<rounded_terms_loop>(a, b, codes[0] + at, codes[1] + at, sums, n);
    });
  }
  const auto term = [&](size_t i, int64_t at) {
    return AddTerm<int32_t>{codes[i] + at, inputs[i].zero_point, factors[i].multiplier};
  };
  const Clamp limits = clamp_of(output, relu);
  const int64_t words = inputs.size() == 2 ? count / 4 : 0;
  vectorized<add_words_loop>(term(0, first), term(1, first), rescale.shift, limits, result + first,
                             offset(mask, first), words);
  std::array<int32_t, run_length> sums;
  for_periods(first + 4 * words, count - 4 * words, run_length, [&](int64_t at, int n) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      vectorized<add_term_loop<int32_t>>(term(i, at), i == 0, sums.data(), n);
    }
    vectorized<round_sums>(sums.data(), rescale.shift, limits, result + at, offset(mask, at), n);
  });
}

// A few pixels at a time go through the table, into `moved`, and from there to their places.
void place_channels(const Table& table, const uint8_t* codes, int64_t pixels, int channels,
                    uint8_t* result, int pitch) {
  static constexpr Table unchanged = [] {
    Table all{};
    std::iota(all.begin(), all.end(), 0);
    return all;
  }();
  const bool only_copies = table == unchanged;  // the input has the output's grid
  std::array<uint8_t, 4096> moved;
  for_periods(0, pixels, std::max<int>(moved.size() / channels, 1), [&](int64_t at, int n) {
    const uint8_t* from = codes + at * channels;
    uint8_t* const to = result + at * pitch;
    if (only_copies) return vectorized<spread_rows>(from, n, channels, to, pitch);
    look_up_run(table, from, n * channels, n > 1 ? moved.data() : to);
    if (n > 1) vectorized<spread_rows>(moved.data(), n, channels, to, pitch);
  });
}

void concatenate(std::span<const Shape> shapes, std::span<const Table> tables, int batch,
                 std::span<const uint8_t* const> codes, uint8_t* result) {
  int total = 0;
  for (const Shape shape : shapes) total += shape.channels;
  Pieces(int64_t{batch} * shapes[0].pixels(), 1, total).run([&](int64_t first, int64_t count, int) {
    uint8_t* to = result + first * total;
    for (size_t i = 0; i < shapes.size(); to += shapes[i++].channels) {
      const int channels = shapes[i].channels;
      place_channels(tables[i], codes[i] + first * channels, count, channels, to, total);
    }
  });
}

}  // namespace tiny::detail
