#include "../../kernels/runtime/machine.h"
#include "dispatch.h"
#include "flags/values.h"

namespace tiny::command {
namespace {

void declare_common(CLI::App& app, bool& json) {
  app.option_defaults()->group("For every command");
  app.add_flag("--json", json, "Print the result as one JSON value");
  add_value(app, "--threads", "N", "How many threads to use (one for each core that is available)",
            [](const std::string& text) { set_threads(parse_integer(text, 1, 1024)); });
  add_value(app, "--isa", "auto|" + detail::joined(available_isas(), "|"),
            "The kernels' instruction set (auto: the fastest)",
            [](const std::string& name) { set_isa(name); });
  app.set_help_flag("-h,--help", "Print this help");
}

// If a script's variable is not set, `--out $NAME --json` becomes `--out --json`, and CLI11 would
// take "--json" as the file's name. Other words that begin with a dash, such as -1, are values.
void check_values_given(const CLI::App& app, const std::vector<std::string>& words) {
  const auto option_in = [&](const std::string& word) {
    return word.starts_with('-') ? app.get_option_no_throw(word.substr(0, word.find('=')))
                                 : nullptr;
  };
  for (size_t i = 1; i < words.size() && words[i] != "--"; ++i) {
    if (words[i].empty()) throw UsageError("an argument is empty; is a shell variable not set?");
    const CLI::Option* option = option_in(words[i]);
    if (!option || option->get_expected_min() == 0) continue;
    const std::string name = option->get_name(), next = i + 1 < words.size() ? words[i + 1] : "";
    const bool next_is_value = !next.empty() && next != "--" && !option_in(next);
    if (words[i] == name + "=" || (words[i] == name && !next_is_value)) {
      throw UsageError(fmt::format("{0}: needs a value, as in {0} {1}; is a shell variable empty?",
                                   name, option->get_type_name()));
    }
  }
}

[[noreturn]] void refuse_extra(const CLI::App& app, const std::string& word) {
  if (!word.starts_with('-')) {
    throw UsageError(
        fmt::format("\"{}\" is one argument too many; see {} --help", word, app.get_name()));
  }
  std::vector<std::string> names;
  for (const CLI::Option* option : app.get_options()) {
    if (option->nonpositional()) names.push_back(option->get_name());
  }
  const std::string given = word.substr(0, word.find('=')).substr(0, 80);
  const std::vector<std::string_view> known(names.begin(), names.end());
  throw UsageError(
      fmt::format("unknown option \"{}\"; did you mean \"{}\"? {} --help lists them all", given,
                  detail::nearest_name(given, known), app.get_name()));
}

}  // namespace

std::optional<bool> parse(Command& command, std::string_view purpose,
                          const std::vector<std::string>& words) {
  CLI::App app{std::string(purpose), "tiny " + words[0]};
  app.set_help_flag();  // declare_common adds it again, so that it is listed last
  app.option_defaults()->take_last();
  app.allow_extras();                      // they are refused below, with a suggestion
  app.allow_windows_style_options(false);  // or else /data/a.png would be an option on Windows
  app.footer("Defaults are in parentheses.");
  app.get_formatter()->column_width(26);
  app.get_formatter()->label("REQUIRED", "(required)");
  app.get_formatter()->label("TEXT", "");
  bool json = false;
  command.declare(app);
  declare_common(app, json);

  check_values_given(app, words);
  const auto refuse_extras = [&] {
    for (const std::string& word : app.remaining()) {
      if (word != "--") refuse_extra(app, word);
    }
  };
  try {
    app.parse(std::vector(words.rbegin(), words.rend() - 1));  // CLI11 takes them from the back
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app.help());
    return std::nullopt;
  } catch (const CLI::Error& error) {
    if (error.get_name() == "RequiredError") refuse_extras();  // the option may only be misspelt
    throw UsageError(fmt::format("{}; see {} --help", error.what(), app.get_name()));
  }
  refuse_extras();
  return json;
}

}  // namespace tiny::command
