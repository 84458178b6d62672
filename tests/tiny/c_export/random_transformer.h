// Small transformers with random sizes and options, and with random weights.
#pragma once

#include "../every_layer.h"

namespace test {

class RandomTransformer {
 public:
  explicit RandomTransformer(uint64_t seed) : random_(seed) {}

  tiny::ModelDescription text_model() {
    const int tokens = from(2, 20), context = from(1, 14);
    return text_model(tokens, context, from(0, 5) == 0 ? 0 : from(1, 2));
  }

  // Its tokens are the first letters of the alphabet.
  tiny::ModelDescription text_model(int tokens, int context, int blocks) {
    const int channels = from(2, 13);
    tiny::ModelDescription start{.input = {1, 1, context},
                                 .options = {{"task", std::string("generate")}}};
    tiny::Network net(start);
    tiny::Precision precision{.weight_bits = std::array{8, 8, 4, 2}[from(0, 3)],
                              .activation_bits = std::array{8, 8, 6}[from(0, 2)]};
    if (precision.weight_bits < 8 && flip()) precision.group_size = 4;
    net.set_precision(precision);
    net.add(tiny::Embedding({.tokens = tokens, .channels = channels, .positions = flip()}), "x0");
    add_blocks(net, channels, blocks, true);
    net.add(linear(tokens));
    tiny::Tensor rows(tiny::batch_of(8, net.input_shape()));
    for (float& token : rows) token = static_cast<float>(random_.below(tokens));
    tiny::ModelDescription model = frozen(net, rows).describe();
    for (int i = 0; i < tokens; ++i) model.classes.emplace_back(1, static_cast<char>('a' + i));
    return model;
  }

  // Its norms and its attention read and write both orders of the codes.
  tiny::FrozenModel picture_model() {
    const int channels = from(2, 9);
    tiny::Network net(tiny::Shape{channels, from(1, 3), from(1, 5)});
    net.add(flip() ? linear(channels) : norm(), "x0");
    add_blocks(net, channels, 1, flip());
    net.add(norm(), "last");
    if (flip()) net.add(tiny::Attention({"last", "input", "x0"}, {.causal = flip()}));
    return frozen(net, noise_for(net.input_shape(), 4));
  }

 private:
  int from(int low, int high) { return low + random_.below(high - low + 1); }
  bool flip() { return from(0, 1) == 1; }

  static tiny::LayerDescription linear(int outputs, std::vector<std::string> inputs = {}) {
    tiny::LayerDescription layer = tiny::Conv2d({.filters = outputs, .kernel = 1});
    layer.inputs = std::move(inputs);
    return layer;
  }

  tiny::LayerDescription norm() {
    if (flip()) return tiny::RmsNorm();
    return tiny::LayerNorm({.bias = flip()});
  }

  void add_blocks(tiny::Network& net, int channels, int blocks, bool causal) {
    for (int i = 0; i < blocks; ++i) {
      const auto own = [&](const char* name) { return name + std::to_string(i); };
      const bool rotary = flip();
      const int size = rotary ? 2 * from(1, 5) : from(1, 9);
      const int key_heads = from(1, 2), heads = key_heads * from(1, 3);
      net.add(norm(), own("n"));
      net.add(linear(heads * size, {own("n")}), own("q"));
      net.add(linear(key_heads * size, {own("n")}), own("k"));
      if (from(0, 2) == 0) net.add(tiny::Gelu(), own("gelu"));  // for a zero point near the edge
      const std::string keys = net.layers().back().name;
      net.add(linear(key_heads * size, {own("n")}), own("v"));
      net.add(tiny::Attention({own("q"), keys, own("v")}, {heads, causal, rotary}),
              own("attention"));
      if (flip()) {  // SiLU, or a product that only looks like it
        net.add(linear(heads * size, {own("n")}), own("other"));
        net.add(linear(heads * size, {own("attention")}), own("gate"));
        net.add(tiny::Sigmoid(), own("sigmoid"));
        net.add(tiny::Mul({own(from(0, 2) == 0 ? "other" : "gate"), own("sigmoid")}), own("silu"));
        net.add(tiny::Add({own("silu"), own("other"), own("gate")}));
      }
      net.add(linear(channels), own("mix"));
      net.add(tiny::Add({own("x"), own("mix")}), "x" + std::to_string(i + 1));
    }
  }

  tiny::FrozenModel frozen(tiny::Network& net, const tiny::Tensor& inputs) {
    for (tiny::Parameter* parameter : net.parameters()) {
      for (float& value : parameter->value) value = random_.uniform(-1, 1);
    }
    net.forward(inputs, tiny::Mode::train);
    return freeze(net);
  }

  tiny::Random random_;
};

}  // namespace test
