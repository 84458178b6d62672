// Trains the LeNet-5 of LeCun, Bottou, Bengio and Haffner (1998) in 8-bit arithmetic. In the layer
// C3, each filter reads only some of the six input channels. That forces the filters to differ.
//
// Three things are simpler than in the paper:
// - The subsampling layers have no trainable coefficients.
// - The activation function is a plain tanh.
// - The output is a fully connected layer with cross-entropy, instead of radial basis functions.
//
// It prints (# stands for any digit):
//   epoch 1: test accuracy ##.#%
//   epoch 2: test accuracy ##.#%
//   epoch 3: test accuracy 9#.#%
//   C3 uses 1500 of its 2400 weights
#include <tiny/tiny.h>

#include <algorithm>
#include <cstdio>

int main(int argc, char** argv) {
  const tiny::Data data = tiny::load_data(argc > 1 ? argv[1] : tiny::bundled_sample());

  // For each filter of C3, the channels of S2 that it reads.
  // clang-format off
  const tiny::IntegerLists table = {
      // three neighbours
      {0, 1, 2}, {1, 2, 3}, {2, 3, 4}, {3, 4, 5}, {4, 5, 0}, {5, 0, 1},
      // four neighbours
      {0, 1, 2, 3}, {1, 2, 3, 4}, {2, 3, 4, 5}, {3, 4, 5, 0}, {4, 5, 0, 1}, {5, 0, 1, 2},
      // two pairs
      {0, 1, 3, 4}, {1, 2, 4, 5}, {0, 2, 3, 5},
      // all
      {0, 1, 2, 3, 4, 5}};
  // clang-format on

  const auto lecun = tiny::Initializer::lecun;
  tiny::Network net({1, 28, 28});  // padded to the paper's 32x32 by C1
  net.add(tiny::Conv2d({.filters = 6, .kernel = 5, .padding = 2, .init = lecun}), "C1");
  net.add(tiny::Tanh());
  net.add(tiny::AvgPool2d(), "S2");
  net.add(tiny::Conv2d({.filters = 16, .kernel = 5, .connections = table, .init = lecun}), "C3");
  net.add(tiny::Tanh());
  net.add(tiny::AvgPool2d(), "S4");
  net.add(tiny::Conv2d({.filters = 120, .kernel = 5, .init = lecun}), "C5");
  net.add(tiny::Tanh());
  net.add(tiny::FullyConnected({.units = 84, .init = lecun}), "F6");
  net.add(tiny::Tanh());
  net.add(tiny::FullyConnected({.units = 10, .init = lecun}));

  const auto report = [](const tiny::EpochResult& result, const tiny::Network&) {
    std::printf("epoch %d: test accuracy %.1f%%\n", result.epoch, 100 * result.test.accuracy);
  };
  tiny::train(net, data, {.epochs = 3, .batch_size = 32, .after_epoch = report});

  const tiny::Tensor& weights = net.parameter("C3.weight").value;
  const auto unused = std::count(weights.begin(), weights.end(), 0.0F);
  std::printf("C3 uses %d of its %d weights\n", static_cast<int>(weights.size() - unused),
              static_cast<int>(weights.size()));
}
