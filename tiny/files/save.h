// Saves and loads models. docs/formats.md specifies the two file formats.
#pragma once

#include <string>

#include "../graph/frozen.h"
#include "../graph/network.h"

namespace tiny {

// Writes JSON if the name ends in .json, and otherwise the binary .tiny format. An existing file is
// replaced only when the new file is complete and valid.
void save(const Network& network, const std::string& path);
void save(const FrozenModel& model, const std::string& path);
void save(const ModelDescription& description, const std::string& path);

// Loads a trainable model. It also loads a network file, whose layers then get random weights.
Network load_network(const std::string& path);
FrozenModel load_frozen(const std::string& path);
// Loads a trainable model, a frozen model or a network file as plain data. The layers are not
// checked until you construct a model from the description.
ModelDescription load_description(const std::string& path);

}  // namespace tiny
