// A frozen model as plain C, for microcontrollers. docs/embedded.md is the manual.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "../../graph/frozen.h"

namespace tiny {

// What the exported model needs, in bytes.
struct Footprint {
  int64_t constants = 0;  // flash: weights, multipliers and tables
  int64_t code = 0;       // flash: an upper estimate for a Cortex-M at -Os
  int64_t arena = 0;      // RAM: all that the model keeps, apart from `stack`
  int64_t stack = 0;      // RAM: an upper estimate, likewise
  int64_t buffers = 0;    // RAM: the input and the output, which are the caller's
};

struct COptions {
  bool plain = false;        // loops that are meant to be read, in place of the fast routines
  bool interleaved = false;  // the input is in H, W, C order, as a camera gives it
  // Adds NAME_learn, for these layers or for {"all"}. Their weights then lie in RAM.
  std::vector<std::string> learn = {};
  bool operator==(const COptions&) const = default;
};

// Writes `path` and the header beside it: lenet.c and lenet.h, which declares lenet_run. Every
// public name starts with `prefix`, or with the file's name if that is empty.
// It throws if a header of that name is there which tiny did not write.
Footprint export_c(const FrozenModel& model, const std::string& path,
                   const std::string& prefix = {}, const COptions& options = {});

// The model with what its C has learned. The file holds the bytes of NAME_save_state.
FrozenModel with_learned_state(const FrozenModel& model, const std::string& path);

}  // namespace tiny
