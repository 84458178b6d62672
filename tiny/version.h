#pragma once

#include <string>

namespace tiny {

std::string version();  // of the library, as "0.6.0"

}  // namespace tiny
