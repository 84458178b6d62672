#pragma once

#include "../../../kernels/base/message.h"

namespace tiny::command {

// A message of the library, with the command's flags in place of the options' names in C++.
std::string with_flag_names(const Message& message);

}  // namespace tiny::command
