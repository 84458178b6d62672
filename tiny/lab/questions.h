// Two commands that only the lab has. Each prints JSON.
#pragma once

#include "../command/commands/command.h"

namespace tiny::lab {

// answer MODEL FILE: one sample as the network sees it, and the network's answer.
std::unique_ptr<command::Command> make_answer();

// damage MODEL --mistake M: what a classic mistake does to the score, and to each layer's codes.
std::unique_ptr<command::Command> make_damage();

}  // namespace tiny::lab
