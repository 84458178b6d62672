// Lesson 7 of docs/course.md: simulated against real integer arithmetic, from 8 bits down to 2.
//
// It prints (# stands for any digit):
//   float: 9#.#%
//   8 bits: simulated 9#.#%, int8 9#.#%
//   7 bits: simulated 9#.#%, int8 9#.#%
//   6 bits: simulated 9#.#%, int8 9#.#%
//   5 bits: simulated ##.#%, int8 ##.#%
//   4 bits: simulated ##.#%, int8 ##.#%
//   3 bits: simulated 8#.#%, int8 8#.#%
//   2 bits: simulated ##.#%, int8 ##.#%
//   2 bits, after training at that width: 8#.#%
//   exercise: 0.9, 0, -0.9
#include <tiny/tiny.h>

#include <cstdio>

int main() {
  const tiny::Data data = tiny::load_data(tiny::bundled_sample());
  tiny::Network net({1, 28, 28});
  net.add(tiny::FullyConnected({.units = 32}));
  net.add(tiny::Relu());
  net.add(tiny::FullyConnected({.units = 10}));
  tiny::train(net, data, {.epochs = 3, .optimizer = tiny::Adam({.learning_rate = 0.01})});

  const auto accuracy = [&](tiny::Arithmetic arithmetic, int bits) {
    net.set_precision({.arithmetic = arithmetic, .weight_bits = bits, .activation_bits = bits});
    return 100 * tiny::evaluate(net, data.test).accuracy;
  };
  std::printf("float: %.1f%%\n", accuracy(tiny::Arithmetic::float32, 8));
  for (int bits = 8; bits >= 2; --bits) {
    const double simulated = accuracy(tiny::Arithmetic::simulated, bits);
    const double real = accuracy(tiny::Arithmetic::int8, bits);
    std::printf("%d bits: simulated %.1f%%, int8 %.1f%%\n", bits, simulated, real);
  }

  tiny::train(net, data, {.epochs = 3});  // the network still has 2 bits
  std::printf("2 bits, after training at that width: %.1f%%\n",
              accuracy(tiny::Arithmetic::int8, 2));

  const tiny::Quantization grid = tiny::Quantization::symmetric(0.9F, 2);
  std::printf("exercise: %g, %g, %g\n", grid.real(grid.code(0.9F)), grid.real(grid.code(0.4F)),
              grid.real(grid.code(-0.5F)));
}
