#pragma once

#include <optional>

#include "commands/command.h"

namespace tiny::command {

// Fills in `command` from the words, of which the first is its name. Returns whether they include
// --json, or nothing if they ask for help, which it prints. Throws UsageError.
std::optional<bool> parse(Command& command, std::string_view purpose,
                          const std::vector<std::string>& words);

}  // namespace tiny::command
