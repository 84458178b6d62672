#include "gpt.h"

#include "../../kernels/base/fail.h"
#include "../../kernels/base/limits.h"
#include "../../layers/describe/catalog.h"

namespace tiny {

// A sequence is a signal with one step for each token. So a 1x1 convolution is a linear layer that
// works on each token by itself. Only attention passes values from one token to another.
ModelDescription gpt(const GptOptions& options) {
  if (options.blocks < 1 || options.blocks > detail::max_layers || options.channels < 1 ||
      options.channels > detail::max_side) {
    detail::fail("a gpt cannot have {} blocks of {} channels", options.blocks, options.channels);
  }
  ModelDescription model{.input = {1, 1, options.context},
                         .options = {{"task", std::string("generate")}}};
  const auto add = [&](const std::string& name, LayerDescription layer,
                       std::vector<std::string> inputs) {
    layer.name = name;
    layer.inputs = std::move(inputs);
    model.layers.push_back(std::move(layer));
    return name;
  };
  const auto linear = [](int outputs) {
    return Conv2d({.filters = outputs, .kernel = 1, .bias = false, .init = Initializer::xavier});
  };
  const int channels = options.channels;
  const LayerNorm norm({.bias = false});
  const Attention attention({}, {.heads = options.heads, .causal = true});
  const Embedding embedding({.tokens = options.tokens, .channels = channels, .positions = true});

  // Each half of a block adds its result to this layer's output, which is called the residual
  // stream.
  std::string stream = add("embedding", embedding, {});
  for (int i = 1; i <= options.blocks; ++i) {
    const std::string block = fmt::format("block{}", i);
    const std::string normal = add(block + "_norm1", norm, {stream});
    const std::string queries = add(block + "_queries", linear(channels), {normal});
    const std::string keys = add(block + "_keys", linear(channels), {normal});
    const std::string values = add(block + "_values", linear(channels), {normal});
    add(block + "_attention", attention, {queries, keys, values});
    const std::string mixed = add(block + "_mix", linear(channels), {});
    stream = add(block + "_add", Add({}), {stream, mixed});

    add(block + "_norm2", norm, {});
    add(block + "_up", linear(4 * channels), {});
    add(block + "_gelu", Gelu(), {});
    const std::string down = add(block + "_down", linear(channels), {});
    stream = add(block, Add({}), {stream, down});
  }
  add("norm", norm, {});
  add("logits", linear(options.tokens), {});
  return model;
}

}  // namespace tiny
