// From the words of a command line to an exit status.
#pragma once

#include "parse.h"

namespace tiny::command {

// `words` are the arguments after "tiny".
Status run(const std::vector<std::string>& words);

// Runs `work`, and turns whatever it throws into one line on standard error and a status.
Status reporting_errors(const std::function<Status()>& work);

}  // namespace tiny::command
