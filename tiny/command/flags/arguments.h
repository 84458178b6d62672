// What a command accepts, as plain data. CLI11 does the parsing, but is slow to compile, so only
// parse.cpp sees it.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "../../../kernels/base/fail.h"
#include "../../../kernels/base/tensor.h"
#include "../../model/text.h"

namespace tiny::command {

using detail::UsageError;

struct Argument {
  std::string name;         // "--epochs", or "MODEL" for one that is known by its place
  std::string placeholder;  // for the value in the help, as "N"; empty for a flag
  std::string help;
  std::function<void(const std::string&)> store;  // throws Error if the value is wrong
  std::string heading = "Options";
  bool required = false;
  bool repeats = false;  // otherwise the last value counts
};

int64_t parse_integer(std::string_view text, int64_t min, int64_t max);
double parse_real(const std::string& text, double min, double max);
std::vector<float> parse_reals(std::string_view text, double min, double max);  // X,X,...
using detail::split_at;

// Each `target` keeps its value unless the argument is given, and may be a std::optional.
class Arguments {
 public:
  Argument& add(Argument argument);
  // The help lists the options that follow under this heading.
  void heading(std::string text) { heading_ = std::move(text); }

  void positional(const char* name, std::string& target, const char* help);
  void positional(const char* name, std::vector<std::string>& target, const char* help);
  void flag(const char* name, bool& target, const char* help);
  Argument& text(const char* name, const char* placeholder, std::string& target, const char* help);
  void reals(const char* name, std::vector<float>& target, double min, double max,
             const char* help);
  void shape(const char* name, std::optional<Shape>& target, const char* help);

  void integer(const char* name, auto& target, int64_t min, int64_t max, const char* help) {
    add({name, "N", help,
         [&target, min, max](const std::string& text) { target = parse_integer(text, min, max); }});
  }

  void real(const char* name, auto& target, double min, double max, const char* help) {
    add({name, "X", help,
         [&target, min, max](const std::string& text) { target = parse_real(text, min, max); }});
  }

  // `words` are in the order of the enum, and must outlive the parsing.
  template <class Enum>
  void choice(const char* name, auto& target, std::span<const std::string_view> words,
              const char* help) {
    add({name, placeholder_for(words), help, [&target, words](const std::string& text) {
           target = static_cast<Enum>(detail::index_of("value", text, words));
         }});
  }

  // Fills the targets from the words after the command's name. Throws UsageError. If the words ask
  // for help, it prints that and returns false.
  bool parse(std::string_view command, std::string_view purpose, std::vector<std::string> words);

 private:
  static std::string placeholder_for(std::span<const std::string_view> words);

  std::vector<Argument> arguments_;
  std::string heading_ = "Options";
};

}  // namespace tiny::command
