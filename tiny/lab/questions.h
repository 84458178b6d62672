// The commands that only the lab has. Each is in a file of its name, and prints one line of JSON.
#pragma once

#include "../command/commands/command.h"
#include "../command/flags/any_model.h"
#include "../graph/frozen.h"

namespace tiny::lab {

// answer MODEL FILE: one sample as the model sees it, and the model's output.
std::unique_ptr<command::Command> make_answer();
// attending MODEL --tokens N,...: the attention of the last token, and the likeliest next tokens.
std::unique_ptr<command::Command> make_attending();
// damage MODEL --mistake M: how a classic mistake changes the score and each layer's codes.
std::unique_ptr<command::Command> make_damage();
// facts MODEL: what the model takes and gives, so that the page can offer the right controls.
std::unique_ptr<command::Command> make_facts();
// network NET [--data PATH...]: the network file of what `tiny train` would start from.
std::unique_ptr<command::Command> make_network_file();
// peaks FILE: the loudest sample in each twentieth of a sound, to draw it.
std::unique_ptr<command::Command> make_peaks();
// writing MODEL: the text of `tiny generate`, token by token, with what the model saw for each.
std::unique_ptr<command::Command> make_writing();
// zip ARCHIVE FILE... and unzip ARCHIVE --out FILE, which lists where each file lies in FILE. Both
// are in archive.cpp.
std::unique_ptr<command::Command> make_zip();
std::unique_ptr<command::Command> make_unzip();

inline FrozenModel in_integers(command::Model& model) {
  return model.frozen() ? *model.frozen() : freeze(*model.network());
}

}  // namespace tiny::lab
