#pragma once

#include "../../../tiny/tiny.h"
#include "../../support.h"

namespace test {

// Nearly every kind of layer, with strides, dilation, groups and uneven padding, after a little
// training so that it has ranges, statistics and biases. Its inputs have a zero point far from 0.
inline tiny::Network awkward_network(const tiny::Precision& precision = {}) {
  tiny::Network net = tiny::load_network(TINY_SOURCE_DIR "/tests/tiny/explain/awkward.json");
  net.set_precision(precision);
  tiny::Random random(3);
  const tiny::Dataset samples(random_tensor(batch_of(6, net.input_shape()), random),
                              std::vector{0, 1, 2, 0, 1, 2});
  train(net, {samples, {}},
        {.epochs = 3,
         .optimizer = tiny::Adam({.learning_rate = 0.02}),
         .scaling = tiny::ScalingRule::none});
  return net;
}

inline tiny::Tensor awkward_sample() {
  tiny::Random random(4);
  return random_tensor({1, 2, 5, 6}, random, -1.2F, 1.2F);  // so that some values are clipped
}

}  // namespace test
