// A command is one file that defines a Command, and one line in the list of dispatch.cpp.
#pragma once

#include <memory>

#include "../flags/app.h"

namespace tiny::command {

enum class Status { done = 0, failed = 1, bad_usage = 2, interrupted = 130 };

// A command need not declare --help, --json, --threads and --isa; parse.cpp adds them.
class Command {
 public:
  virtual ~Command() = default;

  // Adds its options to `app`, each with the member that gets its value.
  virtual void declare(CLI::App& app) = 0;
  // With `json`, standard output must be one JSON value. A tiny::Error becomes one line and
  // status 1.
  virtual Status run(bool json) = 0;
};

std::unique_ptr<Command> make_train();
std::unique_ptr<Command> make_eval();
std::unique_ptr<Command> make_predict();
std::unique_ptr<Command> make_generate();
std::unique_ptr<Command> make_quantize();
std::unique_ptr<Command> make_summary();
std::unique_ptr<Command> make_bench();
std::unique_ptr<Command> make_compare();
std::unique_ptr<Command> make_step();
std::unique_ptr<Command> make_explore();
std::unique_ptr<Command> make_convert();
std::unique_ptr<Command> make_vectors();

}  // namespace tiny::command
