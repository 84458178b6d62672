// What an exported model has besides its layers.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "../../graph/frozen.h"
#include "routines.h"

namespace tiny::detail::c {

// Some public functions and constants. The definitions follow NAME_run in the source.
struct Section {
  std::string declarations = {}, definitions = {};
  int64_t constant_bytes = 0, code_bytes = 0;  // of flash, without the routines that it uses
  int64_t static_bytes = 0;                    // of RAM, outside the arena
  int64_t stack_bytes = 0;                     // if its functions need more stack than NAME_run
};

// classes.cpp: the names of the classes, the best class and a class's probability.
Section classes_section(const FrozenModel& model, const std::string& name, Routines& routines);

// listening.cpp: the features and the stream of a sound model. It is empty for other models.
Section sound_section(const FrozenModel& model, const std::string& name, bool interleaved,
                      bool has_anomaly_score, Routines& routines);

// ports.cpp: a model's two ends in C: what its codes stand for, and integer functions between codes
// and the readings of a device.

struct Ports {
  std::string input_macros, output_macros;
  std::string declarations = {}, definitions = {};
  Routines routines = {};
  int64_t constant_bytes = 0, static_bytes = 0;
  bool has_input_code = false, has_anomaly_score = false;  // whether those functions are written
};

// Public names start with `prefix`.
Ports write_ports(const FrozenModel& model, const std::string& prefix, bool interleaved,
                  bool learns);

// anomaly_score.cpp: NAME_anomaly_score and the threshold, for a model that reconstructs.
void add_anomaly_score(const FrozenModel& model, const std::string& name, bool interleaved,
                       bool takes_pixels, Ports& ports);

// streaming.cpp: NAME_push, for a model that learned from recordings. Other models get nothing.
void add_stream(const FrozenModel& model, const std::string& name, bool interleaved, Ports& ports);

// self_test.cpp: the main() that -DTINY_SELF_TEST adds to an exported model.
// It runs the model on a fixed input, and holds each layer's codes against the library's. If some
// links learn, it then does the same with their weights after a few steps.
std::string self_test(const FrozenModel& model, const std::string& name, bool interleaved,
                      const std::vector<int>& learning);
// The part of a self-test that lists the codes which each layer must give. `codes_of` gets the
// layer's name.
std::string expected_codes(const FrozenModel& model,
                           const std::function<std::vector<uint8_t>(const std::string&)>& codes_of);

// text_self_test.cpp: the same for a text model. It checks each layer's codes at the end of a
// random prompt. Then it lets the model write, and compares the tokens with those of `generate`.
std::string text_self_test(const FrozenModel& model, const std::string& name, int context);

}  // namespace tiny::detail::c
