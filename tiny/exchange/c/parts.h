// What an exported model has besides its layers.
#pragma once

#include <cstdint>
#include <string>

#include "../../graph/frozen.h"
#include "routines.h"

namespace tiny::detail::c {

// ports.cpp: a model's two ends in C: what its codes stand for, and integer functions between codes
// and the readings of a device.

struct Ports {
  std::string input_macros, output_macros;
  std::string declarations = {}, definitions = {};
  Routines routines = {};
  int64_t constant_bytes = 0;
};

// Public names start with `prefix`.
Ports write_ports(const FrozenModel& model, const std::string& prefix, bool interleaved,
                  bool learns);

// self_test.cpp: the main() that -DTINY_SELF_TEST adds to an exported model.
// It runs the model on a fixed input, and holds each layer's codes against the library's. If some
// links learn, it then does the same with their weights after a few steps.
std::string self_test(const FrozenModel& model, const std::string& name, bool interleaved,
                      const std::vector<int>& learning);

}  // namespace tiny::detail::c
