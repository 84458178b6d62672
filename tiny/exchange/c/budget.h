// Chooses which layers run in bands, so that a model fits into the RAM that the user allows.
#pragma once

#include "demands.h"

namespace tiny::detail::c {

// The stack that a stage in bands adds: one function stands between NAME_run_in and each routine.
inline constexpr int64_t stack_of_bands = 64;

struct Budget {
  int64_t ram = 0;  // the most for the arena and `besides` together
  // These describe the model when all layers run whole.
  int64_t whole_ram = 0;
  int64_t besides = 0;      // the stack, and static variables
  double instructions = 0;  // on a Cortex-M4
};

// Each layer runs whole, as a stage of its own.
std::vector<Stage> whole_layers(const Wiring& wiring);

// The quickest plan that fits. If there is none, the error tells the least RAM that is possible.
Arena arena_within(const Budget& budget, const Wiring& wiring, const Demands& demands);

}  // namespace tiny::detail::c
