#include "transformer_block.h"

namespace tiny::detail {

Conv2d linear_on_steps(int outputs) {
  return Conv2d({.filters = outputs, .kernel = 1, .bias = false, .init = Initializer::xavier});
}

// Only attention passes values from one step to another. Each half of the block adds its result to
// its input. That running sum is called the residual stream.
void add_transformer_block(const std::string& block, const BlockOptions& options,
                           std::vector<LayerDescription>& layers) {
  const auto add = [&](const char* ending, LayerDescription layer,
                       std::vector<std::string> inputs) {
    layer.name = block + ending;
    layer.inputs = std::move(inputs);
    layers.push_back(std::move(layer));
    return layers.back().name;
  };
  const LayerNorm norm({.bias = false});
  const Conv2d linear = linear_on_steps(options.channels);

  std::string stream = layers.back().name;
  const std::string normal = add("_norm1", norm, {});
  const std::string queries = add("_queries", linear, {normal});
  const std::string keys = add("_keys", linear, {normal});
  const std::string values = add("_values", linear, {normal});
  add("_attention", Attention({}, options.attention), {queries, keys, values});
  const std::string mixed = add("_mix", linear, {});
  stream = add("_add", Add({}), {stream, mixed});

  add("_norm2", norm, {});
  add("_up", linear_on_steps(options.hidden), {});
  add("_gelu", Gelu(), {});
  const std::string down = add("_down", linear, {});
  add("", Add({}), {stream, down});
}

}  // namespace tiny::detail
