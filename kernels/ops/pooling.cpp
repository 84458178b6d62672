// Average pooling. Max pooling has a file of its own.
#include "pooling.h"

#include <array>
#include <bit>

#include "../quantize/clip_mask.h"
#include "../runtime/per_channel.h"
#include "requantizer.h"

namespace tiny::detail {
namespace {

// Calls use(output offset, sum of the window minus its zero points, divisor) for every output,
// unless its divisor is `skipped`.
template <class Value, class Use>
void for_window_sums(const Pooling& pool, int batch, Images<Value> input, int skipped,
                     const Use& use) {
  constexpr int group = 32;  // channels that are summed side by side
  const int channels = pool.input.channels;
  for_samples(batch, pool.input.size(), [&](int64_t n) {
    const Value* image = input.data + n * pool.input.size();
    for (int pixel = 0; pixel < pool.output.pixels(); ++pixel) {
      const auto patch = pool.patch(pixel / pool.output.width, pixel % pool.output.width);
      if (pool.divisor(patch) == skipped) continue;
      const auto zeros = static_cast<Wide<Value>>(int64_t{input.zero_point} * patch.area());
      for (int first = 0; first < channels; first += group) {
        const int count = std::min(group, channels - first);
        std::array<Wide<Value>, group> sums{};
        for (int y = patch.top; y < patch.bottom; ++y) {
          for (int x = patch.left; x < patch.right; ++x) {
            const Value* values = image + (y * pool.input.width + x) * channels + first;
            for (int c = 0; c < count; ++c) sums[c] += values[c];
          }
        }
        const int64_t at = n * pool.output.size() + pixel * channels + first;
        for (int c = 0; c < count; ++c) use(at + c, sums[c] - zeros, pool.divisor(patch));
      }
    }
  });
}

// The same sums for `count` outputs in a row, from output `first` of the batch on. The codes of a
// window must fit a `Total`. With 16 bits, a vector adds twice as many codes at a time.
template <class Total>
void code_sums_loop(const Pooling& pool, Images<uint8_t> input, int64_t first, int count,
                    int32_t* __restrict sums) {
  const int channels = pool.input.channels;
  Index at = place_at(pool.output, first);
  while (count > 0) {
    const int length = std::min(count, channels - at.c);
    const Pooling::Patch patch = pool.patch(at.y, at.x);
    std::array<Total, Requantizer::run_length> totals;
    bool is_first = true;
    for (int y = patch.top; y < patch.bottom; ++y) {
      const uint8_t* __restrict codes =
          input.data + interleaved_offset(pool.input, {at.n, at.c, y, patch.left});
      for (int x = patch.left; x < patch.right; ++x, codes += channels) {
        for (int c = 0; c < length; ++c) totals[c] = (is_first ? 0 : totals[c]) + codes[c];
        is_first = false;
      }
    }
    const int zeros = input.zero_point * patch.area();
    for (int c = 0; c < length; ++c) sums[c] = (is_first ? 0 : totals[c]) - zeros;
    sums += length;
    count -= length;
    at = next_pixel(pool.output, at);
  }
}

Rescale average_rescale(double ratio, int divisor, int64_t largest_sum, Requantizing rule) {
  if (rule == Requantizing::once) return Rescale::of(ratio / divisor, largest_sum);
  if (rule == Requantizing::tflite) {  // its MEAN divides the multiplier, rounding down
    const Rescale whole = tflite_rescale(ratio);
    const int more = std::min(static_cast<int>(std::bit_width(1U * divisor)) - 1, 62 - whole.shift);
    return {static_cast<int32_t>((int64_t{whole.multiplier} << more) / divisor), whole.shift + more,
            whole.shift + more > 31};
  }
  // TensorFlow Lite's pools divide in integers. A factor just over 1 / divisor rounds the same way.
  Rescale division = Rescale::of(1.0 / divisor, largest_sum);
  ++division.multiplier;
  return division;
}

}  // namespace

template <class Value>
void average_pool(const Pooling& pool, int batch, Images<Value> input, float scale, float* output) {
  for_window_sums(pool, batch, input, 0, [&](int64_t at, Wide<Value> sum, int divisor) {
    output[at] = static_cast<float>(sum) * scale / static_cast<float>(divisor);
  });
}

void average_pool_gradient(const Pooling& pool, int batch, const float* gradient,
                           float* input_gradient) {
  const int channels = pool.input.channels;
  for_samples(batch, pool.input.size(), [&](int64_t n) {
    float* image = input_gradient + n * pool.input.size();
    std::fill_n(image, pool.input.size(), 0.0F);
    for (int pixel = 0; pixel < pool.output.pixels(); ++pixel) {
      const auto patch = pool.patch(pixel / pool.output.width, pixel % pool.output.width);
      const float share = 1 / static_cast<float>(pool.divisor(patch));
      const float* from = gradient + n * pool.output.size() + pixel * channels;
      for (int y = patch.top; y < patch.bottom; ++y) {
        for (int x = patch.left; x < patch.right; ++x) {
          float* to = image + (y * pool.input.width + x) * channels;
          for (int c = 0; c < channels; ++c) to[c] += from[c] * share;
        }
      }
    }
  });
}

void IntegerAverage::plan(const Pooling& pooling, const Quantization& from, const Quantization& to,
                          Requantizing rule) {
  pool = pooling;
  input = from;
  output = to;
  // TensorFlow Lite's pools ignore the zero points, and add up their int8 or uint8 codes directly.
  if (rule == Requantizing::tflite_pool) input.zero_point = output.zero_point = 128;
  if (rule == Requantizing::tflite_uint8_pool) input.zero_point = output.zero_point = 0;
  const int area = pool.window.kernel.area();
  rescales.clear();
  for (int divisor = pool.count_padding ? area : 1; divisor <= area; ++divisor) {
    rescales.push_back(
        average_rescale(double{from.scale} / to.scale, divisor, int64_t{255} * area, rule));
  }
}

void IntegerAverage::run(int batch, const uint8_t* codes, uint8_t* result, uint8_t* mask) const {
  const Images<uint8_t> images{codes, pool.input, input.zero_point};
  const int area = pool.window.kernel.area();
  const bool fits_int32 = area <= INT32_MAX / 255;
  if (fits_int32) {
    const Requantizer to_codes(rescale(area), output);
    Pieces(batch_of(batch, pool.output).size(), 32, area)
        .run([&](int64_t first, int64_t count, int) {
          to_codes.run(first, count, result, mask, [&](int64_t at, int n, int32_t* sums) {
            area <= UINT16_MAX / 255
                ? vectorized<code_sums_loop<uint16_t>>(pool, images, at, n, sums)
                : vectorized<code_sums_loop<int32_t>>(pool, images, at, n, sums);
          });
        });
    if (rescales.size() == 1) return;
  }
  // Windows at the border may have another divisor. Those are done again.
  const int done = fits_int32 ? area : 0;
  for_window_sums(pool, batch, images, done, [&](int64_t at, int64_t sum, int divisor) {
    const int64_t code = output.zero_point + rescale(divisor).apply(sum);
    result[at] = static_cast<uint8_t>(saturate<int64_t>(code, output.min_code, output.max_code));
    if (mask) mask[at] = code == result[at];
  });
}

template decltype(average_pool<float>) average_pool<float>;
template decltype(average_pool<uint8_t>) average_pool<uint8_t>;

}  // namespace tiny::detail
