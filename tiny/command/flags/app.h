// CLI11 parses the command line. It is slow to compile, so a header only names its class.
#pragma once

#include "../../../kernels/base/fail.h"

namespace CLI {
class App;
}

namespace tiny::command {
using detail::UsageError;
}
