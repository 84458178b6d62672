#include "multiply.h"

#include "../base/index.h"
#include "elementwise.h"

namespace tiny::detail {
namespace {

// Calls use(place in a, place in b, place in the output) for each output value of sample n.
template <class Use>
void for_pairs(const MulShapes& shapes, int64_t n, Use use) {
  const Shape a = broadcast_steps(shapes.a, interleaved_steps(shapes.a));
  const Shape b = broadcast_steps(shapes.b, interleaved_steps(shapes.b));
  const auto [channels, height, width] = shapes.output;
  int64_t at = n * shapes.output.size();
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      int64_t i = n * shapes.a.size() + offset_by(a, {.y = y, .x = x});
      int64_t j = n * shapes.b.size() + offset_by(b, {.y = y, .x = x});
      for (int c = 0; c < channels; ++c, i += a.channels, j += b.channels) use(i, j, at++);
    }
  }
}

template <class Use>
void for_all_pairs(const MulShapes& shapes, int batch, const Use& use) {
  for_samples(batch, shapes.output.size(), [&](int64_t n) { for_pairs(shapes, n, use); });
}

}  // namespace

void multiply_reals(const MulShapes& shapes, int batch, const float* a, const float* b,
                    float* result) {
  for_all_pairs(shapes, batch, [=](int64_t i, int64_t j, int64_t at) { result[at] = a[i] * b[j]; });
}

void multiply_gradient(const MulShapes& shapes, int batch, const float* gradient, const float* b,
                       float* a_gradient) {
  std::fill_n(a_gradient, batch_of(batch, shapes.a).size(), 0.0F);
  for_all_pairs(shapes, batch,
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
  std::array<Extremes, Pieces::most> found;
  Pieces(batch, 1, shapes.output.size()).run([&](int64_t first, int64_t count, int piece) {
    Extremes own;
    for (int64_t n = first; n < first + count; ++n) {
      for_pairs(shapes, n, [&](int64_t i, int64_t j, int64_t) {
        own.add(unit * static_cast<float>(product(a[i], b[j])));
      });
    }
    found[piece] = own;
  });
  for (const Extremes one : found) found[0].merge(one);
  return found[0].range();
}

void IntegerMul::run(int batch, const uint8_t* a, const uint8_t* b, uint8_t* result,
                     uint8_t* mask) const {
  for_all_pairs(shapes, batch, [=, *this](int64_t i, int64_t j, int64_t at) {
    const int64_t code = output.zero_point + rescale.apply(product(a[i], b[j]));
    result[at] = static_cast<uint8_t>(saturate<int64_t>(code, output.min_code, output.max_code));
    if (mask) mask[at] = result[at] == code;
  });
}

}  // namespace tiny::detail
