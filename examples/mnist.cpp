// LeNet learns handwritten digits in 8-bit arithmetic, with the training loop written out. Then we
// freeze it to integers, save it and load it again. It uses the bundled sample, unless you give
// the path of other data as an argument, such as data/mnist.
//
// It prints (# stands for any digit):
//   epoch 1: loss 0.###, test accuracy ##.#%
//   epoch 2: loss 0.###, test accuracy 9#.#%
//   epoch 3: loss 0.###, test accuracy 9#.#%
//   frozen, saved as mnist.tiny and loaded: 9#.#%
#include <tiny/tiny.h>

#include <cstdio>

int main(int argc, char** argv) {
  const tiny::Data data = tiny::load_data(argc > 1 ? argv[1] : tiny::bundled_sample());

  tiny::Network net({1, 28, 28});
  net.add(tiny::Conv2d({.filters = 6, .kernel = 5, .padding = 2}));  // 6x28x28
  net.add(tiny::Relu());
  net.add(tiny::MaxPool2d());                           // 6x14x14
  net.add(tiny::Conv2d({.filters = 16, .kernel = 5}));  // 16x10x10
  net.add(tiny::Relu());
  net.add(tiny::MaxPool2d());  // 16x5x5
  net.add(tiny::FullyConnected({.units = 120}));
  net.add(tiny::Relu());
  net.add(tiny::FullyConnected({.units = 84}));
  net.add(tiny::Relu());
  net.add(tiny::FullyConnected({.units = 10}));
  net.info().prepare = tiny::Preparation::digits;  // so that `tiny predict` cleans drawings up

  tiny::Adam adam({.learning_rate = 0.002});
  tiny::Random random(1);
  for (int epoch = 1; epoch <= 3; ++epoch) {
    double loss_sum = 0;
    for (const tiny::Batch& batch : data.train.batches(64, random)) {
      const tiny::Tensor logits = net.forward(batch.images, tiny::Mode::train);
      const tiny::Loss loss = tiny::cross_entropy(logits, batch.labels);
      net.backward(loss.gradient);  // computes the gradient of every weight
      adam.step(net.parameters());  // updates the weights, and clears their gradients
      loss_sum += loss.value * logits.dims().n;
    }
    std::printf("epoch %d: loss %.3f, test accuracy %.1f%%\n", epoch, loss_sum / data.train.size(),
                100 * tiny::evaluate(net, data.test).accuracy);
  }

  tiny::save(tiny::freeze(net), "mnist.tiny");
  const tiny::FrozenModel frozen = tiny::load_frozen("mnist.tiny");
  std::printf("frozen, saved as mnist.tiny and loaded: %.1f%%\n",
              100 * tiny::evaluate(frozen, data.test).accuracy);
}
