#include "gpt.h"

#include "../../kernels/base/fail.h"
#include "../../kernels/base/limits.h"
#include "transformer_block.h"

namespace tiny {

// A sequence is a signal with one step for each token.
ModelDescription gpt(const GptOptions& options) {
  if (options.blocks < 1 || options.blocks > detail::max_layers || options.channels < 1 ||
      options.channels > detail::max_side) {
    detail::fail("a gpt cannot have {} blocks of {} channels", options.blocks, options.channels);
  }
  ModelDescription model{.input = {1, 1, options.context},
                         .options = {{"task", std::string("generate")}}};
  const auto add = [&](const char* name, LayerDescription layer) {
    layer.name = name;
    model.layers.push_back(std::move(layer));
  };
  const int channels = options.channels;
  add("embedding", Embedding({.tokens = options.tokens, .channels = channels, .positions = true}));
  for (int i = 1; i <= options.blocks; ++i) {
    detail::add_transformer_block(
        fmt::format("block{}", i),
        {channels, 4 * channels, {.heads = options.heads, .causal = true}}, model.layers);
  }
  add("norm", LayerNorm({.bias = false}));
  add("logits", detail::linear_on_steps(options.tokens));
  return model;
}

}  // namespace tiny
