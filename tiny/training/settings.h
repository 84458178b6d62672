// The settings by which two runs are compared.
#pragma once

#include "train.h"

namespace tiny::detail {

// Everything outside the network that affects the result of a run. The number of epochs is left
// out, because it may be raised to train for longer.
Options settings_of(const TrainOptions& options, const Data& data);
Options optimizer_settings(const Optimizer& optimizer);  // in optimizer_file.cpp
std::string split_in_words(const Dataset& split);        // with a checksum

std::string setting_in_words(const Options& settings, const std::string& name);  // or "unset"

}  // namespace tiny::detail
