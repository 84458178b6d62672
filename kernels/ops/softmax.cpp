#include "softmax.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "../base/exact_math.h"
#include "exponentials.h"
#include "requantizer.h"

namespace tiny::detail {
namespace {

// Calls work(offset of a pixel's first channel).
template <class Work>
void for_pixels(Dims dims, const Work& work) {
  for_samples(dims.n * dims.h * dims.w, dims.c, [&](int64_t pixel) { work(pixel * dims.c); });
}

}  // namespace

void softmax(Dims dims, const float* input, float* output) {
  for_pixels(dims, [&](int64_t at) {
    const float largest = *std::max_element(input + at, input + at + dims.c);
    float sum = 0;
    for_powers(
        dims.c, [&](int64_t c) { return input[at + c] - largest; },
        [&](int64_t c, double power) { sum += output[at + c] = static_cast<float>(power); });
    for (int64_t i = at; i < at + dims.c; ++i) output[i] /= sum;
  });
}

void softmax_gradient(Dims dims, const float* output, const float* gradient,
                      float* input_gradient) {
  for_pixels(dims, [&](int64_t at) {
    float mean = 0;
    for (int64_t i = at; i < at + dims.c; ++i) mean += gradient[i] * output[i];
    for (int64_t i = at; i < at + dims.c; ++i) input_gradient[i] = output[i] * (gradient[i] - mean);
  });
}

IntegerSoftmax::IntegerSoftmax(Shape sample, const Quantization& from, const Quantization& to)
    : shape(sample), input(from), output(to), rescale(Rescale::of(0x1p-16 / to.scale)) {
  for (int distance = 0; distance < 256; ++distance) {
    exponentials[distance] =
        static_cast<uint16_t>(std::lround(0x1p15 * exact::exp(-distance * double{from.scale})));
  }
}

// A share is (exponential << 16) / sum. If the sum is under 2^32, multiplying by 2^63 / sum,
// rounded up, and shifting by 47 gives the same quotient: its error is under 2^15 / 2^47, so under
// 1 / sum.
void IntegerSoftmax::run(int batch, const uint8_t* codes, uint8_t* result) const {
  const Requantizer to_codes(rescale, output);
  const int channels = shape.channels;
  Pieces(int64_t{batch} * shape.pixels(), 1, channels).run([&](int64_t first, int64_t pixels, int) {
    int64_t pixel_end = first * channels;
    int largest = 0;
    uint64_t sum = 0, inverse = 0;
    const auto start_pixel = [&] {
      const std::span all(codes + pixel_end, channels);
      pixel_end += channels;
      uint8_t most = 0;
      for (const uint8_t code : all) most = std::max(most, code);
      uint64_t total = 0;
      for (const uint8_t code : all) total += exponentials[most - code];
      largest = most;
      sum = total;
      inverse = total >> 32 == 0 ? (uint64_t{1} << 63) / total + 1 : 0;
    };
    const auto make_shares = [&](int64_t at, int count, int32_t* shares) {
      for (const int64_t end = at + count; at < end;) {
        if (at == pixel_end) start_pixel();
        for (const int64_t stop = std::min(end, pixel_end); at < stop; ++at) {
          const uint64_t power = exponentials[largest - codes[at]];
          *shares++ = static_cast<int32_t>(inverse ? power * inverse >> 47 : (power << 16) / sum);
        }
      }
    };
    to_codes.run(pixel_end, pixels * channels, result, nullptr, make_shares);
  });
}

}  // namespace tiny::detail
