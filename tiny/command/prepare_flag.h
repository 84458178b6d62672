#pragma once

#include "../../layers/names.h"

namespace tiny::command {

// The values of --prepare: those of Preparation, in its order, and one that leaves the choice open.
enum class Prepare { resize, digits, automatic };
inline constexpr auto prepare_names = detail::words("resize", "digits", "auto");

}  // namespace tiny::command
