#include "precision.h"

#include "names.h"

namespace tiny {

std::string_view to_string(Arithmetic arithmetic) {
  return detail::arithmetic_names[static_cast<int>(arithmetic)];
}

}  // namespace tiny
