// A network learns XOR in 8-bit arithmetic. XOR is the smallest problem that needs a hidden layer.
//
// It prints:
//   0 xor 0 = 0
//   0 xor 1 = 1
//   1 xor 0 = 1
//   1 xor 1 = 0
#include <tiny/tiny.h>

#include <cstdio>
#include <vector>

int main() {
  const tiny::Tensor inputs({4, 2}, {0, 0, 0, 1, 1, 0, 1, 1});  // four samples of two values
  const std::vector<int> labels = {0, 1, 1, 0};

  tiny::Network net({2});  // its arithmetic is int8 unless you say otherwise
  net.add(tiny::FullyConnected({.units = 16}));
  net.add(tiny::Relu());
  net.add(tiny::FullyConnected({.units = 2}));  // a score for each answer

  tiny::Adam adam({.learning_rate = 0.02});
  for (int step = 0; step < 200; ++step) {
    const tiny::Loss loss = tiny::cross_entropy(net.forward(inputs, tiny::Mode::train), labels);
    net.backward(loss.gradient);
    adam.step(net.parameters());
  }

  const tiny::Tensor scores = net.forward(inputs);
  for (int n = 0; n < 4; ++n) {
    std::printf("%g xor %g = %d\n", inputs(n, 0), inputs(n, 1), tiny::argmax(scores.sample(n)));
  }
}
