#pragma once

#include <span>
#include <string_view>

#include "model.h"

namespace tiny {

// mlp, lenet, convnet, autoencoder, resnet, conv1d and resnet20. docs/command.md has their layers.
std::span<const std::string_view> preset_names();

// Returns a ready-made network without weights, for this input shape and number of classes. Use it
// as in `Network net(preset("lenet"))`.
ModelDescription preset(std::string_view name, Shape input = {1, 28, 28}, int classes = 10);

}  // namespace tiny
