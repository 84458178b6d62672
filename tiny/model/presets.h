#pragma once

#include <span>
#include <string_view>

#include "model.h"

namespace tiny {

// The presets for pictures, tables, signals and sound: mlp, lenet, convnet, autoencoder, resnet,
// conv1d, resnet20 and keywords. docs/command.md has their layers. This list leaves out the two
// transformers, which cannot be exported: vit for pictures, and gpt for text (gpt.h). It also
// leaves out unet, which gives a class for each pixel (docs/masks.md).
std::span<const std::string_view> preset_names();

// Returns a ready-made network without weights, for this input shape and number of classes. Use it
// as in `Network net(preset("lenet"))`. For gpt, an input of 1x1xN gives a context of N tokens.
ModelDescription preset(std::string_view name, Shape input = {1, 28, 28}, int classes = 10);

namespace detail {
std::span<const std::string_view> all_preset_names();  // with vit, gpt and unet
}

}  // namespace tiny
