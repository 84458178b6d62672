#include "dispatch.h"

#include <cstdio>
#include <new>

#include "../../kernels/runtime/machine.h"
#include "../version.h"
#include "terminal/terminal.h"

namespace tiny::command {
namespace {

struct Entry {
  std::string_view name, purpose;
  std::unique_ptr<Command> (*make)();
};

constexpr Entry commands[] = {
    {"train", "Train a network, or fine-tune a model", make_train},
    {"eval", "Score a model on test data", make_eval},
    {"predict", "Classify pictures, or the rows of a table", make_predict},
    {"quantize", "Freeze a model to integers", make_quantize},
    {"summary", "List a network's layers, with their shapes, ranges and sizes", make_summary},
    {"bench", "Time a network, layer by layer", make_bench},
    {"compare", "Set the three arithmetics side by side, layer by layer", make_compare},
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

void declare_common(Arguments& arguments, bool& json) {
  arguments.heading("For every command");
  arguments.flag("--json", json, "Print the result as one JSON value");
  arguments.add({"--threads", "N", "How many threads (the cores that it may use)",
                 [](const std::string& text) { set_threads(parse_integer(text, 1, 1024)); }});
  std::string isas = "auto";
  for (const std::string_view name : available_isas()) isas.append("|").append(name);
  arguments.add({"--isa", isas, "The kernels' instruction set (auto: the fastest)",
                 [](const std::string& name) { set_isa(name); }});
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
    throw UsageError("the command comes before " + words[0] + "; tiny --help lists them");
  }
  const Entry& entry = find_command(words[0]);
  const std::unique_ptr<Command> command = entry.make();
  const std::optional<bool> json = parse(*command, entry.purpose, words);
  return json ? command->run(*json) : Status::done;
}

}  // namespace

std::optional<bool> parse(Command& command, std::string_view purpose,
                          const std::vector<std::string>& words) {
  Arguments arguments;
  bool json = false;
  command.declare(arguments);
  declare_common(arguments, json);
  if (!arguments.parse(words[0], purpose, {words.begin() + 1, words.end()})) return std::nullopt;
  return json;
}

Status reporting_errors(const std::function<Status()>& work) {
  try {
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
