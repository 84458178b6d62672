#include "version.h"

namespace tiny {

std::string version() { return TINY_VERSION; }

}  // namespace tiny
