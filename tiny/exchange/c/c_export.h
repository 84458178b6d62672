// A frozen model as plain C, for microcontrollers. docs/embedded.md is the manual.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "../../graph/frozen.h"

namespace tiny {

// The memory that the exported model needs, in bytes.
struct Footprint {
  int64_t constants = 0;  // flash: weights, multipliers and tables
  int64_t code = 0;       // flash: an upper estimate for a Cortex-M at -Os
  int64_t arena = 0;      // RAM: all that the model keeps, apart from `stack`
  int64_t stack = 0;      // RAM: an upper estimate for the same processor
  int64_t buffers = 0;    // RAM: the input and the output, which are the caller's

  int64_t flash() const { return constants + code; }
  int64_t ram() const { return arena + stack; }  // without the buffers
};

struct COptions {
  bool plain = false;        // slow loops that are easy to read, in place of the fast ones
  bool interleaved = false;  // the input is in H, W, C order, as a camera gives it
  // The layers that go on learning on the device, or {"all"}. Their weights are then in RAM, and
  // the C code has the function NAME_learn.
  std::vector<std::string> learn = {};
  // The most RAM that the arena and the stack may take together, in bytes. To fit into it, layers
  // run a few rows at a time. If that is not enough, the error tells the least that is possible.
  std::optional<int64_t> ram = {};
  bool cmake = false;  // also writes a CMakeLists.txt beside the C file
  // For a text model: the most tokens that it sees at a time. With 0, it is the model's own
  // context.
  int context = 0;
  bool operator==(const COptions&) const = default;
};

// Writes `path` and the header beside it: lenet.c and lenet.h, which declares lenet_run. Every
// public name starts with `prefix`, or with the file's name if that is empty.
// It throws if the header exists already and tiny did not write it.
Footprint export_c(const FrozenModel& model, const std::string& path,
                   const std::string& prefix = {}, const COptions& options = {});

// Writes an Arduino library into `folder`: the same C code, and an example sketch. The prefix is
// the folder's name if it is empty. A sketch that the user has changed is kept.
Footprint export_arduino(const FrozenModel& model, const std::string& folder,
                         const std::string& prefix = {}, const COptions& options = {});

// Returns the model with the weights that its C code has learned on a device. The file holds the
// bytes that NAME_save_state gave.
FrozenModel with_learned_state(const FrozenModel& model, const std::string& path);

}  // namespace tiny
