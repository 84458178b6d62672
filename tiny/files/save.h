// Models to and from files. docs/formats.md specifies both formats.
#pragma once

#include <filesystem>

#include "../frozen.h"
#include "../network.h"

namespace tiny {

// Writes JSON if the name ends in .json, and the binary .tiny format otherwise. An existing file is
// only ever replaced by a whole, valid one.
void save(const Network& network, const std::filesystem::path& path);
void save(const FrozenModel& model, const std::filesystem::path& path);
void save(const ModelDescription& description, const std::filesystem::path& path);

// From a trainable model, or from a network file, which gives fresh weights.
Network load_network(const std::filesystem::path& path);
FrozenModel load_frozen(const std::filesystem::path& path);
// From any of the three, as plain data. Its layers are checked when a model is made from it.
ModelDescription load_description(const std::filesystem::path& path);

}  // namespace tiny
