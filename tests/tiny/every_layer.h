// Networks for the exporters' tests, with fresh weights and with ranges.
#pragma once

#include "../../kernels/ops/quantize.h"
#include "../../layers/describe/catalog.h"
#include "../../tiny/graph/frozen.h"
#include "../../tiny/graph/network.h"
#include "../support.h"

namespace test {

inline tiny::Tensor noise_for(tiny::Shape shape, int samples = 3, uint64_t seed = 1) {
  tiny::Random random(seed);
  return random_tensor(tiny::batch_of(samples, shape), random, -0.5F, 1);
}

// Gives it biases, statistics and ranges, as training would.
inline tiny::Network as_if_trained(tiny::Network network) {
  tiny::Random random;
  for (tiny::Parameter* parameter : network.parameters()) {
    if (!parameter->name.ends_with(".bias")) continue;
    for (float& bias : parameter->value) bias = random.uniform(-0.2F, 0.2F);
  }
  network.set_arithmetic(tiny::Arithmetic::float32);
  network.forward(noise_for(network.input_shape(), 4), tiny::Mode::train);
  // Evaluation uses the running statistics, so it needs ranges of its own.
  network.forward(noise_for(network.input_shape(), 4));
  for (const std::string& name : network.range_owners()) {
    const tiny::Tensor values = network.values(name);
    network.set_range(name, tiny::range_of({values.begin(), values.end()}));
  }
  return network;
}

// The kinds that some exporter refuses. every_layer leaves them out.
inline std::vector<tiny::LayerDescription> transformer_layers() {
  using namespace tiny;
  return {Embedding({.tokens = 3, .channels = 2}), LayerNorm(), RmsNorm(),
          Attention({"input", "input", "input"})};
}

// A network of one of those layers, with ranges.
inline tiny::Network only(const tiny::LayerDescription& layer) {
  tiny::Network net(tiny::Shape{1, 1, 4});
  net.add(layer, "mine");
  net.forward(tiny::Tensor({1, 1, 1, 4}, {0, 2, 1, 2}), tiny::Mode::train);
  return net;
}

// Every other built-in kind, with awkward options.
inline tiny::Network every_layer(const tiny::Precision& precision = {}) {
  using namespace tiny;
  Network net(Shape{2, 9, 10}, precision);
  net.add(Conv2d({.filters = 4, .kernel = {3, 5}, .padding = {0, 3, 2, 1}, .bias = false}));
  net.add(BatchNorm());
  net.add(Relu(), "stem");
  net.add(
      Conv2d({.filters = 6, .kernel = 3, .stride = 2, .padding = 2, .dilation = 2, .groups = 2}));
  net.add(LeakyRelu(0.2));
  net.add(BatchNorm());
  net.add(Deconv2d({.filters = 4,
                    .kernel = 3,
                    .stride = 2,
                    .padding = 1,
                    .output_padding = {0, 1},
                    .groups = 2}),
          "up");
  net.add(Deconv2d({.filters = 4, .kernel = {2, 3}, .padding = {1, 1, 1, 1}, .dilation = {2, 1}}),
          "wide");
  net.add(Add({"up", "stem", "wide"}));
  net.add(Relu6());
  net.add(Elu(0.7), "elu");
  net.add(Conv2d({.filters = 3, .kernel = 1, .connections = {{0}, {1, 3}, {0, 2}}}), "", {"stem"});
  net.add(Hardswish());
  net.add(Gelu());
  net.add(Tanh(), "tanh");
  net.add(Concat({"elu", "tanh"}), "both");
  net.add(Transpose({0, 2, 1}));
  net.add(Slice({0, 1, 0}, {7, 8, 9}));
  net.add(Clip(-0.25, 0.75));
  net.add(Transpose({0, 2, 1}));
  net.add(Conv2d({.filters = 7, .kernel = {1, 8}}));
  net.add(Hardsigmoid(), "by row");
  net.add(Mul({"by row", "both"}));
  net.add(MaxPool2d({.size = 3, .stride = 2, .padding = 1}));
  net.add(Upsample({2, 1}));
  net.add(Bilinear({1, 3}));
  net.add(AvgPool2d({.size = 3, .stride = Size(2, 3), .padding = 1, .count_padding = false}));
  net.add(AvgPool2d({.size = 2, .stride = 1, .padding = {1, 1, 0, 0}}), "pooled");
  net.add(FullyConnected({.units = 4, .batch_dims = 3}));
  net.add(Softmax());
  net.add(FullyConnected({.units = 6, .batch_dims = 2}));
  net.add(Reshape({3, 2, 7}));
  net.add(Sigmoid());
  net.add(Flatten());
  net.add(Dropout(0.25));
  net.add(FullyConnected({.units = 7}), "hidden");
  net.add(GlobalAvgPool(), "means", {"pooled"});
  net.add(Add({"hidden", "means"}));
  net.add(FullyConnected({.units = 5}));
  return as_if_trained(std::move(net));
}

// A frozen model of one "table" layer, which is what a user's element-wise layer becomes.
inline tiny::FrozenModel frozen_table() {
  std::vector<uint8_t> table(256);
  for (int code = 0; code < 256; ++code) table[code] = static_cast<uint8_t>(code * code % 251);
  const tiny::Options grid = {{"scale", 0.0078125}, {"zero_point", 100}};
  return tiny::FrozenModel({.frozen = true,
                            .input = {3, 2, 2},
                            .options = grid,
                            .layers = {{"table", grid, "mine", {}, {{"table", {{256}, table}}}}}});
}

}  // namespace test
