// Runs one int8 convolution without a network. It first takes and gives floats. Then it repeats the
// convolution on codes, and works out one output by hand.
//
// The batch has 8 pictures of 13x13, with 256 channels. There are 384 filters of 3x3, each with its
// own weight scale, and a fused ReLU.
//
// It prints:
//   output: 8x384x13x13
//   input = 0.01569 * (code - 64)
//   filter 0 = 0.0003932 * code
//   one sum: 138687 by hand, 138687 from the kernel
//   its value: 0.855 in 8-bit, 0.848 in float
//   its code: 23, where output = 0.03762 * (code - 0)
#include <tiny/tiny.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace {

tiny::Tensor random_tensor(tiny::Dims dims, tiny::Random& random, float low, float high) {
  tiny::Tensor tensor(dims);
  for (float& value : tensor) value = random.uniform(low, high);
  return tensor;
}

}  // namespace

int main() {
  tiny::Random random(1);
  const tiny::Tensor input = random_tensor({8, 256, 13, 13}, random, -1, 3);
  const tiny::Tensor weights = random_tensor({384, 256, 3, 3}, random, -0.05F, 0.05F);
  const tiny::OperationOptions options{
      .padding = 1, .bias = std::vector<float>(384, 0.5F), .relu = true};

  // If you pass floats, the library finds their ranges and quantizes them.
  const tiny::Tensor output = tiny::Operation::conv2d(weights, options).reals(input);
  std::printf("output: %s\n", to_string(output.dims()).c_str());

  // These are the steps that the call above took.
  const tiny::QuantizedTensor x = tiny::quantize(input);
  const tiny::QuantizedTensor w =
      tiny::quantize(weights, {.type = tiny::CodeType::int8, .symmetric = true, .axis = 0});
  const tiny::Operation conv = tiny::Operation::conv2d(w, options);
  std::printf("input = %.5f * (code - %d)\n", x.grid().scale, x.grid().zero_point);
  std::printf("filter 0 = %.7f * code\n", w.grid(0).scale);

  // Output (0, 0, 1, 1) is filter 0 on the top left corner of sample 0.
  const int place = 1 * 13 + 1;
  const double unit = double{x.grid().scale} * w.grid(0).scale;
  long long sum = std::llround(options.bias[0] / unit);
  double exact = options.bias[0];
  for (int tap = 0; tap < 256 * 3 * 3; ++tap) {
    const int c = tap / 9, ky = tap / 3 % 3, kx = tap % 3;
    const int pixel = (c * 13 + ky) * 13 + kx;
    sum += (x.code(pixel) - x.grid().zero_point) * w.code(tap);
    exact += input[pixel] * weights[tap];
  }
  std::printf("one sum: %lld by hand, %lld from the kernel\n", sum,
              static_cast<long long>(conv.sums(x).values[place]));
  std::printf("its value: %.3f in 8-bit, %.3f in float\n", output[place], std::max(exact, 0.0));

  const tiny::QuantizedTensor y = conv.codes(x);
  std::printf("its code: %d, where output = %.5f * (code - %d)\n", y.code(place), y.grid().scale,
              y.grid().zero_point);
}
