#include "merging.h"

#include <bit>
#include <cmath>

#include "../base/fail.h"
#include "../runtime/per_channel.h"
#include "requantizer.h"

namespace tiny::detail {
namespace {

constexpr int run_length = 1024;  // sums are built on the stack, this many at a time

template <class Number>
void add_term(const uint8_t* __restrict codes, int zero_point, Number factor, bool first,
              Number* __restrict sums, int count) {
  for (int i = 0; i < count; ++i) {
    const Number term = factor * static_cast<Number>(codes[i] - zero_point);
    sums[i] = first ? term : sums[i] + term;
  }
}

void round_sums(const int32_t* __restrict sums, int shift, Clamp limits, uint8_t* __restrict codes,
                uint8_t* __restrict mask, int count) {
  for (int i = 0; i < count; ++i) {
    const int32_t code = limits.zero_point + ((sums[i] + (1 << (shift - 1))) >> shift);
    codes[i] = static_cast<uint8_t>(saturate(code, limits.min_code, limits.max_code));
    if (mask) mask[i] = passes_gradient(code, sums[i], limits);
  }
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

void add_rounded_terms(const IntegerAdd& add, const uint8_t* a, const uint8_t* b, int64_t count,
                       uint8_t* result) {
  const RoundedTerm a_term(add.inputs[0], add.factors[0]), b_term(add.inputs[1], add.factors[1]);
  const Requantizer to_codes(add.rescale, add.output);
  Pieces(count).run([&](int64_t first, int64_t length, int) {
    Requantizer::Run sums{};
    for_periods(first, length, Requantizer::run_length, [&](int64_t at, int n) {
      vectorized<rounded_terms_loop>(a_term, b_term, a + at, b + at, sums.data(), n);
      to_codes(sums, n, result + at, nullptr);
    });
  });
}

// Copies rows of `channels` codes that follow one another, to places that lie `pitch` apart.
void spread_rows(const uint8_t* __restrict codes, int rows, int channels, uint8_t* __restrict to,
                 int pitch) {
  const int whole = channels - channels % 32;
  for (int row = 0; row < rows; ++row, codes += channels, to += pitch) {
    for (int c = 0; c < whole; c += 32) copy_vector(to + c, codes + c);
    for (int c = whole; c < channels; ++c) to[c] = codes[c];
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
    Extremes extremes;
    std::array<float, run_length> sums;
    for_periods(first, length, run_length, [&](int64_t at, int n) {
      for (size_t i = 0; i < inputs.size(); ++i) {
        vectorized<add_term<float>>(codes[i] + at, inputs[i].zero_point, inputs[i].scale, i == 0,
                                    sums.data(), n);
      }
      extremes.merge(vectorized<extremes_loop>(sums.data(), n));
    });
    return extremes;
  });
}

void IntegerAdd::run(std::span<const uint8_t* const> codes, int64_t count, uint8_t* result,
                     uint8_t* mask) const {
  if (rounds_terms) return add_rounded_terms(*this, codes[0], codes[1], count, result);
  Pieces(count).run([&](int64_t first, int64_t length, int) {
    std::array<int32_t, run_length> sums;
    for_periods(first, length, run_length, [&](int64_t at, int n) {
      for (size_t i = 0; i < inputs.size(); ++i) {
        vectorized<add_term<int32_t>>(codes[i] + at, inputs[i].zero_point, factors[i].multiplier,
                                      i == 0, sums.data(), n);
      }
      vectorized<round_sums>(sums.data(), rescale.shift, clamp_of(output, relu), result + at,
                             offset(mask, at), n);
    });
  });
}

void concatenate(std::span<const Shape> shapes, std::span<const Table> tables, int batch,
                 std::span<const uint8_t* const> codes, uint8_t* result) {
  int total = 0;
  for (const Shape shape : shapes) total += shape.channels;
  // A few pixels at a time go through the table, into `moved`, and from there to their places.
  Pieces(int64_t{batch} * shapes[0].pixels(), 1, total).run([&](int64_t first, int64_t count, int) {
    std::array<uint8_t, 4096> moved;
    uint8_t* to = result;
    for (size_t i = 0; i < shapes.size(); to += shapes[i++].channels) {
      const int channels = shapes[i].channels;
      for_periods(first, count, std::max<int>(moved.size() / channels, 1), [&](int64_t at, int n) {
        uint8_t* const place = to + at * total;
        look_up_run(tables[i], codes[i] + at * channels, n * channels,
                    n > 1 ? moved.data() : place);
        if (n > 1) vectorized<spread_rows>(moved.data(), n, channels, place, total);
      });
    }
  });
}

}  // namespace tiny::detail
