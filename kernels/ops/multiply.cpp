#include "multiply.h"

#include "../base/index.h"
#include "../runtime/per_channel.h"
#include "elementwise.h"
#include "requantizer.h"

namespace tiny::detail {
namespace {

// Calls use(place in a, place in b, place in the output) for each output value.
template <class Use>
void for_pairs(const MulShapes& shapes, int batch, const Use& use) {
  const Shape a = broadcast_steps(shapes.a, interleaved_steps(shapes.a));
  const Shape b = broadcast_steps(shapes.b, interleaved_steps(shapes.b));
  for_samples(batch, shapes.output.size(), [&](int64_t n) {
    const auto [channels, height, width] = shapes.output;
    int64_t at = n * shapes.output.size();
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        int64_t i = n * shapes.a.size() + offset_by(a, {.y = y, .x = x});
        int64_t j = n * shapes.b.size() + offset_by(b, {.y = y, .x = x});
        for (int c = 0; c < channels; ++c, i += a.channels, j += b.channels) use(i, j, at++);
      }
    }
  });
}

// The step is 1, or 0 if b is broadcast along the channels.
template <int b_step>
void products_row(const uint8_t* __restrict a, int a_zero_point, const uint8_t* __restrict b,
                  int b_zero_point, int32_t* __restrict products, int count) {
  for (int i = 0; i < count; ++i) {
    products[i] = static_cast<int16_t>(a[i] - a_zero_point) *
                  static_cast<int16_t>(b[i * b_step] - b_zero_point);
  }
}

// The products of `count` outputs, from output `first` of the batch on.
void products_loop(const IntegerMul& mul, const uint8_t* a, const uint8_t* b, int64_t first,
                   int count, int32_t* products) {
  const auto [a_shape, b_shape, shape] = mul.shapes;
  if (a_shape == b_shape) {
    return products_row<1>(a + first, mul.a_zero_point, b + first, mul.b_zero_point, products,
                           count);
  }
  const Shape a_steps = broadcast_steps(a_shape, interleaved_steps(a_shape));
  const Shape b_steps = broadcast_steps(b_shape, interleaved_steps(b_shape));
  Index at = place_at(shape, first);
  while (count > 0) {
    const int length = std::min(count, shape.channels - at.c);
    const uint8_t* a_row = a + int64_t{at.n} * a_shape.size() + offset_by(a_steps, at);
    const uint8_t* b_row = b + int64_t{at.n} * b_shape.size() + offset_by(b_steps, at);
    if (a_steps.channels == b_steps.channels) {
      products_row<1>(a_row, mul.a_zero_point, b_row, mul.b_zero_point, products, length);
    } else if (a_steps.channels == 1) {
      products_row<0>(a_row, mul.a_zero_point, b_row, mul.b_zero_point, products, length);
    } else {
      products_row<0>(b_row, mul.b_zero_point, a_row, mul.a_zero_point, products, length);
    }
    products += length;
    count -= length;
    at = next_pixel(shape, at);
  }
}

Extremes real_products_loop(const int32_t* products, int count, float unit) {
  Extremes extremes;
  for (int i = 0; i < count; ++i) extremes.add(unit * static_cast<float>(products[i]));
  return extremes;
}

}  // namespace

void multiply_reals(const MulShapes& shapes, int batch, const float* a, const float* b,
                    float* result) {
  for_pairs(shapes, batch, [=](int64_t i, int64_t j, int64_t at) { result[at] = a[i] * b[j]; });
}

void multiply_gradient(const MulShapes& shapes, int batch, const float* gradient, const float* b,
                       float* a_gradient) {
  std::fill_n(a_gradient, batch_of(batch, shapes.a).size(), 0.0F);
  for_pairs(shapes, batch,
            [=](int64_t i, int64_t j, int64_t at) { a_gradient[i] += gradient[at] * b[j]; });
}

IntegerMul::IntegerMul(const MulShapes& all, const Quantization& a, const Quantization& b,
                       const Quantization& to, Requantizing rule)
    : shapes(all),
      a_zero_point(a.zero_point),
      b_zero_point(b.zero_point),
      unit(a.scale * b.scale),
      output(to),
      rescale(rule == Requantizing::once ? Rescale::of(double{a.scale} * b.scale / to.scale)
                                         : tflite_rescale(unit / to.scale)) {}

Range IntegerMul::range(int batch, const uint8_t* a, const uint8_t* b) const {
  return range_over_pieces(
      batch_of(batch, shapes.output).size(), [&](int64_t first, int64_t count) {
        Extremes extremes;
        Requantizer::Run products;
        for_periods(first, count, Requantizer::run_length, [&](int64_t at, int n) {
          vectorized<products_loop>(*this, a, b, at, n, products.data());
          extremes.merge(vectorized<real_products_loop>(products.data(), n, unit));
        });
        return extremes;
      });
}

void IntegerMul::run(int batch, const uint8_t* a, const uint8_t* b, uint8_t* result,
                     uint8_t* mask) const {
  const Requantizer to_codes(rescale, output);
  Pieces(batch_of(batch, shapes.output).size()).run([&](int64_t first, int64_t count, int) {
    to_codes.run(first, count, result, mask, [&](int64_t at, int n, int32_t* products) {
      vectorized<products_loop>(*this, a, b, at, n, products);
    });
  });
}

}  // namespace tiny::detail
