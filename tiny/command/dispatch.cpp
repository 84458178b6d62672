#include "dispatch.h"

#include <cstdio>
#include <new>

#include "../version.h"
#include "terminal/terminal.h"
#include "terminal/work_bar.h"

namespace tiny::command {
namespace {

struct Entry {
  std::string_view name, purpose;
  std::unique_ptr<Command> (*make)();
};

constexpr Entry commands[] = {
    {"train", "Train a network, or fine-tune a model", make_train},
    {"eval", "Score a model on test data", make_eval},
    {"predict", "Give a model's answers for new pictures, rows or sounds", make_predict},
    {"generate", "Let a text model write", make_generate},
    {"quantize", "Turn a trained model into a frozen one, which has only integers", make_quantize},
    {"summary", "List a network's layers, with their shapes, ranges and sizes", make_summary},
    {"bench", "Time a network, layer by layer", make_bench},
    {"compare", "Compare float, simulated and int8 arithmetic, layer by layer", make_compare},
    {"step", "Follow one number through its kernel", make_step},
    {"explore", "Write a web page on which any number can be followed", make_explore},
    {"convert", "Convert a model between .tiny, JSON, ONNX and TFLite, or to C", make_convert},
    {"vectors", "Write every layer's numbers, for testing a kernel or a circuit", make_vectors},
};

void print_overview(std::FILE* stream) {
  fmt::print(stream,
             "Train and run neural networks in 8-bit arithmetic\n"
             "Usage: tiny COMMAND [OPTIONS]\n\nCommands:\n");
  for (const Entry& entry : commands) fmt::print(stream, "  {:10}{}\n", entry.name, entry.purpose);
  fmt::print(stream,
             "\nTo begin:  tiny train lenet --out lenet.tiny\n"
             "For more:  tiny COMMAND --help, tiny --version\n");
}

const Entry& find_command(std::string_view name) try {
  std::vector<std::string_view> names;
  for (const Entry& entry : commands) names.push_back(entry.name);
  return commands[detail::index_of("command", name, names)];
} catch (const Error& error) {
  throw UsageError(error.what());
}

Status dispatch(const std::vector<std::string>& words) {
  if (words.empty()) {
    print_overview(stderr);
    return Status::bad_usage;
  }
  if (words[0] == "help" && words.size() > 1 && !words[1].starts_with('-')) {
    return dispatch({words[1], "--help"});
  }
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    print_overview(stdout);
    return Status::done;
  }
  if (words[0] == "--version") {
    fmt::print("tiny {}\n", version());
    return Status::done;
  }
  if (words[0].starts_with('-')) {
    throw UsageError("the command comes before " + words[0] + "; tiny --help lists the commands");
  }
  const Entry& entry = find_command(words[0]);
  const std::unique_ptr<Command> command = entry.make();
  const std::optional<bool> json = parse(*command, entry.purpose, words);
  return json ? command->run(*json) : Status::done;
}

}  // namespace

Status reporting_errors(const std::function<Status()>& work) {
  try {
    WorkBar bar;
    const Status status = work();
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      detail::fail("the output could not be written; is the disk full?");
    }
    return status;
  } catch (const UsageError& error) {
    report(error.message());
    return Status::bad_usage;
  } catch (const Error& error) {
    report(error.message());
  } catch (const std::bad_alloc&) {
    report("out of memory; use a smaller batch, network or data set");
  } catch (const std::exception& error) {
    report(error.what());
  }
  return Status::failed;
}

Status run(const std::vector<std::string>& words) {
  return reporting_errors([&] { return dispatch(words); });
}

}  // namespace tiny::command
