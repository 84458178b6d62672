#pragma once

#include <string>

namespace tiny {

std::string version();  // of the library, as "0.5.0"

}  // namespace tiny
