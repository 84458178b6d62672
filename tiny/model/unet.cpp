// A small U-Net, after Ronneberger, Fischer and Brox (2015). The encoder halves the picture three
// times, so that its filters see more and more of it. The decoder doubles it again with
// deconvolutions. Each of its levels also reads the encoder's level of the same size, which still
// knows exactly where the edges are.
#include "unet.h"

#include "../../kernels/base/fail.h"
#include "../../layers/describe/catalog.h"

namespace tiny::detail {

ModelDescription unet(Shape input, int classes) {
  constexpr int levels = 3, top_filters = 8;
  ModelDescription model{.input = input, .options = {{"task", std::string("segment")}}};
  const auto add = [&](std::string name, LayerDescription layer) {
    layer.name = std::move(name);
    model.layers.push_back(std::move(layer));
  };
  // Two convolutions. The last layer has the name of the block.
  const auto add_block = [&](const std::string& name, int filters) {
    for (int i = 1; i <= 2; ++i) {
      add(fmt::format("{}_conv{}", name, i),
          Conv2d({.filters = filters, .kernel = 3, .padding = 1, .bias = false}));
      add(fmt::format("{}_norm{}", name, i), BatchNorm());
      add(i == 1 ? name + "_relu" : name, Relu());
    }
  };

  // Pooling pads an odd side with one pixel. The deconvolution's padding cuts that pixel off again.
  std::vector<Padding> odd;
  for (int level = 0, height = input.height, width = input.width; level < levels; ++level) {
    odd.emplace_back(0, 0, height % 2, width % 2);
    height = (height + 1) / 2;
    width = (width + 1) / 2;
    add_block(fmt::format("encode{}", level + 1), top_filters << level);
    add(fmt::format("down{}", level + 1), MaxPool2d({.size = 2, .padding = odd[level]}));
  }
  add_block("middle", top_filters << levels);
  for (int level = levels - 1; level >= 0; --level) {
    const int filters = top_filters << level;
    const std::string up = fmt::format("up{}", level + 1);
    add(up, Deconv2d({.filters = filters, .kernel = 2, .stride = 2, .padding = odd[level]}));
    add(fmt::format("join{}", level + 1), Concat({fmt::format("encode{}", level + 1), up}));
    add_block(fmt::format("decode{}", level + 1), filters);
  }
  add("scores", Conv2d({.filters = classes, .kernel = 1}));
  return model;
}

}  // namespace tiny::detail
