#include "presets.h"

#include <algorithm>
#include <utility>

#include "../../kernels/base/fail.h"
#include "../../layers/describe/catalog.h"
#include "../../layers/describe/names.h"
#include "gpt.h"
#include "inputs.h"
#include "transformer_block.h"
#include "unet.h"

namespace tiny {
namespace {

using Layers = std::vector<LayerDescription>;

constexpr auto names = detail::words("mlp", "lenet", "convnet", "autoencoder", "resnet", "conv1d",
                                     "resnet20", "keywords", "vit", "gpt", "unet");

LayerDescription named(std::string name, LayerDescription layer,
                       std::vector<std::string> inputs = {}) {
  layer.name = std::move(name);
  if (!inputs.empty()) layer.inputs = std::move(inputs);
  return layer;
}

void append(Layers& layers, const Layers& more) {
  layers.insert(layers.end(), more.begin(), more.end());
}

// Without a bias, since the batch norm that follows would subtract it again.
Conv2d conv3x3(int filters, int stride = 1) {
  return Conv2d({.filters = filters, .kernel = 3, .stride = stride, .padding = 1, .bias = false});
}

// A table has few inputs, so He's initializer would give large weights. These make a rough
// function, which a small data set cannot make smooth again.
Layers mlp(Shape input, int classes) {
  const Initializer init = detail::is_picture(input) ? Initializer::he : Initializer::xavier;
  return {FullyConnected({.units = 128, .init = init}), Relu(),
          FullyConnected({.units = classes, .init = init})};
}

Layers lenet(int classes) {
  Layers layers;
  append(layers, {Conv2d({.filters = 6, .kernel = 5, .padding = 2}), Relu(), MaxPool2d()});
  append(layers, {Conv2d({.filters = 16, .kernel = 5}), Relu(), MaxPool2d()});
  append(layers, {FullyConnected({.units = 120}), Relu()});
  append(layers, {FullyConnected({.units = 84}), Relu()});
  append(layers, {FullyConnected({.units = classes})});
  return layers;
}

Layers convnet(int classes) {
  Layers layers;
  for (const int filters : {32, 64}) {
    append(layers, {conv3x3(filters), BatchNorm(), Relu()});
    append(layers, {conv3x3(filters), BatchNorm(), Relu(), MaxPool2d()});
  }
  append(layers, {FullyConnected({.units = 128}), Relu(), Dropout(0.3)});
  append(layers, {FullyConnected({.units = classes})});
  return layers;
}

// The code of measurements has at most half as many values as the input. With more, the network
// would learn to copy any input, and so it would reconstruct anomalies too.
int code_size(Shape input) {
  return detail::is_picture(input) ? 64 : std::clamp(input.size() / 2, 1, 64);
}

Layers autoencoder_for_table(Shape input) {
  const auto dense = [](int units) {
    return FullyConnected({.units = units, .init = Initializer::xavier});
  };
  const int code = code_size(input), hidden = std::max(32, 2 * code);
  return {dense(hidden), Relu(), named("code", dense(code)),
          dense(hidden), Relu(), dense(input.size())};
}

// Each stage of the encoder halves the height and width, rounding up (28, 14, 7, 4). The matching
// stage of the decoder restores them.
Layers autoencoder(Shape input) {
  if (input.pixels() == 1) return autoencoder_for_table(input);
  Layers down, up;
  Shape shape = input;
  for (const int filters : {16, 32, 64}) {
    append(down, {Conv2d({.filters = filters, .kernel = 3, .stride = 2, .padding = 1}), Relu()});
    // A kernel of 4 at stride 2 covers each output pixel equally often; 3 would leave a chequered
    // pattern. Doubling gives an odd side one pixel too many, which the padding cuts off.
    const Padding cut(1, 1, 1 + shape.height % 2, 1 + shape.width % 2);
    const Deconv2d back({.filters = shape.channels, .kernel = 4, .stride = 2, .padding = cut});
    up.insert(up.begin(), {Relu(), back});
    shape = {filters, (shape.height + 1) / 2, (shape.width + 1) / 2};
  }
  const Size whole(shape.height, shape.width);
  append(down, {named("code", Conv2d({.filters = code_size(input), .kernel = whole})),
                Deconv2d({.filters = shape.channels, .kernel = whole})});
  append(down, up);
  return down;
}

// name = relu(from + two convolutions of from). Where the block shrinks the picture, the shortcut
// needs a 1x1 convolution to match.
Layers residual_block(const std::string& name, const std::string& from, int filters, int stride) {
  Layers layers = {named(name + "_conv1", conv3x3(filters, stride)),
                   named(name + "_norm1", BatchNorm()), named(name + "_relu", Relu()),
                   named(name + "_conv2", conv3x3(filters)), named(name + "_norm2", BatchNorm())};
  std::string shortcut = from;
  if (stride > 1) {
    shortcut = name + "_shortcut";
    const Conv2d match({.filters = filters, .kernel = 1, .stride = stride, .bias = false});
    append(layers, {named(name + "_match", match, {from}), named(shortcut, BatchNorm())});
  }
  append(layers, {named(name + "_add", Add({shortcut, name + "_norm2"})), named(name, Relu())});
  return layers;
}

Layers resnet(int classes) {
  Layers layers = {conv3x3(16), BatchNorm(), Relu(), named("stem", MaxPool2d())};
  append(layers, residual_block("block1", "stem", 16, 1));
  append(layers, residual_block("block2", "block1", 48, 2));
  append(layers, residual_block("block3", "block2", 48, 1));
  append(layers, {GlobalAvgPool(), FullyConnected({.units = classes})});
  return layers;
}

// The CIFAR-10 network of He, Zhang, Ren and Sun (2016), with the shortcuts of their option B.
Layers resnet20(int classes) {
  std::string last = "stem";
  Layers layers = {conv3x3(16), BatchNorm(), named(last, Relu())};
  for (int block = 0; block < 9; ++block) {
    const int stage = block / 3, stride = stage > 0 && block % 3 == 0 ? 2 : 1;
    const std::string name = fmt::format("block{}", block + 1);
    append(layers, residual_block(name, std::exchange(last, name), 16 << stage, stride));
  }
  append(layers, {GlobalAvgPool(), FullyConnected({.units = classes})});
  return layers;
}

// For signals, whose time steps lie along the longer side. Each stage halves the number of steps,
// until the last filters see a large part of the signal.
Layers conv1d(Shape input, int classes) {
  const auto along = [&](int steps) {
    return input.width >= input.height ? Size(1, steps) : Size(steps, 1);
  };
  Layers layers;
  int steps = std::max(input.height, input.width);
  for (int stage = 0; stage < 2 || steps > 8; ++stage, steps /= 2) {
    const Conv2d conv({.filters = stage == 0 ? 16 : 32,
                       .kernel = along(5),
                       .padding = Padding::same(),
                       .bias = false});
    append(layers, {conv, BatchNorm(), Relu()});
    if (steps > 17) layers.push_back(MaxPool2d({.size = along(2)}));
  }
  append(layers, {GlobalAvgPool(), FullyConnected({.units = classes})});
  return layers;
}

// For the features of a sound, whose frames lie along the height. The first layer reads all bands
// of three frames. Each block is a separable convolution: a filter over time for each channel, and
// then a 1x1 convolution that mixes the channels. The average over time lets a word lie anywhere.
Layers keywords(Shape input, int classes) {
  constexpr int channels = 64;
  const Conv2d first({.filters = channels,
                      .kernel = Size(3, input.width),
                      .padding = Padding(1, 0, 1, 0),
                      .bias = false});
  Layers layers = {first, BatchNorm(), Relu()};
  for (const int stride : {2, 1, 2, 1}) {
    const Conv2d over_time({.filters = channels,
                            .kernel = Size(5, 1),
                            .stride = Size(stride, 1),
                            .padding = Padding::same(),
                            .groups = channels,
                            .bias = false});
    const Conv2d mix({.filters = channels, .kernel = 1, .bias = false});
    append(layers, {over_time, mix, BatchNorm(), Relu()});
  }
  append(layers, {GlobalAvgPool(), FullyConnected({.units = classes})});
  return layers;
}

// A vision transformer. Its first layer cuts the picture into at most 8 x 8 patches, and each patch
// is one step. Rotary positions tell attention how far apart two patches are.
Layers vit(Shape input, int classes) {
  constexpr int channels = 64;
  const Size patch((input.height + 7) / 8, (input.width + 7) / 8);
  Layers layers = {named(
      "patches",
      Conv2d({.filters = channels, .kernel = patch, .stride = patch, .padding = Padding::same()}))};
  for (int i = 1; i <= 4; ++i) {
    detail::add_transformer_block(fmt::format("block{}", i),
                                  {channels, 2 * channels, {.heads = 2, .rotary = true}}, layers);
  }
  append(layers, {named("norm", LayerNorm()), GlobalAvgPool(), FullyConnected({.units = classes})});
  return layers;
}

}  // namespace

std::span<const std::string_view> preset_names() {
  return std::span(names).first(names.size() - 3);
}
std::span<const std::string_view> detail::all_preset_names() { return names; }

ModelDescription preset(std::string_view name, Shape input, int classes) {
  if (name == "unet") return detail::unet(input, classes);
  if (name == "gpt") {
    if (input == Shape{1, 28, 28}) return gpt();  // the caller gave no shape
    if (input.size() != input.width) {
      detail::fail("gpt needs an input of 1x1xN for a context of N tokens, got {}",
                   to_string(input));
    }
    return gpt({.tokens = classes, .context = input.width});
  }
  constexpr std::array smallest_sides = {1, 12, 4, 1, 2, 1, 1, 1, 1};
  const int smallest = smallest_sides[detail::index_of("preset", name, names)];
  if (std::min(input.height, input.width) < smallest) {
    detail::fail(
        "{} needs pictures of at least {}x{}, but the samples are {}; use mlp, or write a "
        "network file",
        name, smallest, smallest, to_string(input));
  }
  if (name == "autoencoder") {
    return {.input = input,
            .options = {{"task", std::string("reconstruct")}},
            .layers = autoencoder(input)};
  }
  if (name == "conv1d") return {.input = input, .layers = conv1d(input, classes)};
  if (name == "keywords") return {.input = input, .layers = keywords(input, classes)};
  if (name == "vit") return {.input = input, .layers = vit(input, classes)};
  if (name == "mlp") return {.input = input, .layers = mlp(input, classes)};
  const auto make = name == "lenet"     ? lenet
                    : name == "convnet" ? convnet
                    : name == "resnet"  ? resnet
                                        : resnet20;
  return {.input = input, .layers = make(classes)};
}

}  // namespace tiny
