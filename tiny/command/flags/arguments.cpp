#include "arguments.h"

#include <charconv>
#include <cstdlib>

#include "../../../kernels/base/format.h"
#include "../../../kernels/base/limits.h"

namespace tiny::command {

using detail::fail;

int64_t parse_integer(std::string_view text, int64_t min, int64_t max) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < min || value > max) {
    fail("needs a whole number from {} to {}, got \"{}\"", min, max, text);
  }
  return value;
}

double parse_real(const std::string& text, double min, double max) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0' || !(value >= min && value <= max)) {
    fail("needs a number from {} to {}, got \"{}\"", min, max, text);
  }
  return value;
}

std::vector<float> parse_reals(std::string_view text, double min, double max) {
  std::vector<float> values;
  for (const std::string& part : split_at(text, ",")) {
    values.push_back(static_cast<float>(parse_real(part, min, max)));
  }
  return values;
}

Argument& Arguments::add(Argument argument) {
  argument.heading = heading_;
  return arguments_.emplace_back(std::move(argument));
}

void Arguments::positional(const char* name, std::string& target, const char* help) {
  text(name, "", target, help).required = true;
}

void Arguments::positional(const char* name, std::vector<std::string>& target, const char* help) {
  add({.name = name,
       .placeholder = "",
       .help = help,
       .store = [&target](const std::string& value) { target.push_back(value); },
       .required = true,
       .repeats = true});
}

void Arguments::flag(const char* name, bool& target, const char* help) {
  add({name, "", help, [&target](const std::string&) { target = true; }});
}

// An empty value is most likely a script's unset variable, and must not pass for "not given".
Argument& Arguments::text(const char* name, const char* placeholder, std::string& target,
                          const char* help) {
  return add({name, placeholder, help, [&target](const std::string& value) {
                if (value.empty()) fail("must not be empty");
                target = value;
              }});
}

void Arguments::reals(const char* name, std::vector<float>& target, double min, double max,
                      const char* help) {
  add({name, "X,...", help,
       [&target, min, max](const std::string& text) { target = parse_reals(text, min, max); }});
}

void Arguments::shape(const char* name, std::optional<Shape>& target, const char* help) {
  add({name, "CxHxW", help, [&target](const std::string& value) {
         const std::vector<std::string> parts = split_at(value, "x,");
         if (parts.size() != 3) fail("needs three sizes, such as 1x28x28, got \"{}\"", value);
         int64_t room = detail::max_sample_size;
         const auto size = [&](int i) {
           const int64_t given = parse_integer(parts[i], 1, room);
           room /= given;
           return static_cast<int>(given);
         };
         target = Shape{size(0), size(1), size(2)};
       }});
}

std::string Arguments::placeholder_for(std::span<const std::string_view> words) {
  return detail::joined(words, "|");
}

}  // namespace tiny::command
