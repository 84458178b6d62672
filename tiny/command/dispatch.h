// From the words of a command line to an exit status.
#pragma once

#include <optional>

#include "commands/command.h"

namespace tiny::command {

// `words` are the arguments after "tiny".
Status run(const std::vector<std::string>& words);

// The lab and tiny-mpi also call the two steps of `run` themselves.

// parse.cpp: fills in `command` from the words, of which the first is its name. Returns whether
// they include --json, or nothing if they ask for help, which it prints. Throws UsageError.
std::optional<bool> parse(Command& command, std::string_view purpose,
                          const std::vector<std::string>& words);

// Runs `work`, and turns whatever it throws into one line on standard error and a status.
Status reporting_errors(const std::function<Status()>& work);

}  // namespace tiny::command
