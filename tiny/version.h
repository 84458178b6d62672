#pragma once

#include <string>

namespace tiny {

std::string version();  // of the library, as "0.4.0"

}  // namespace tiny
