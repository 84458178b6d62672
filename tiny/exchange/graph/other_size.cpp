#include "other_size.h"

#include "../../model/text.h"

namespace tiny::detail::exchange {

bool pools_globally(const DraftLayer& layer, const std::vector<DraftLayer>& layers) {
  if (layer.kind == &global_average_pool_kind) return true;
  if (layer.kind != &average_pool_kind && layer.kind != &max_pool_kind) return false;
  const Shape input = layers[layer.inputs[0]].shape;
  return layer.shape.pixels() == 1 &&
         layer.description.options.at("size") == as_option(Size(input.height, input.width));
}

void check_size_is_free(const std::vector<DraftLayer>& layers) {
  std::vector<bool> follows_input = {true};  // whether a layer's size changes with the input's
  for (const DraftLayer& layer : std::span(layers).subspan(1)) {
    bool follows = false;
    for (const int input : layer.inputs) follows = follows || follows_input[input];
    const Shape from = layers[layer.inputs[0]].shape;
    const bool crops = layer.kind == &slice_kind && layer.shape.pixels() != from.pixels();
    const std::array fixing = {&fully_connected_kind, &reshape_kind, &transpose_kind};
    if (follows && (crops || contains(fixing, layer.kind))) {
      fail("{} is made for exactly {} values, and no global pooling comes before it", layer.node,
           to_string(from));
    }
    follows_input.push_back(follows && !pools_globally(layer, layers));
  }
  if (follows_input.back()) fail("it does not end in global pooling");
}

}  // namespace tiny::detail::exchange
