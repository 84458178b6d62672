#include "values.h"

#include <charconv>
#include <cstdlib>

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

void add_value(CLI::App& app, const char* name, const std::string& placeholder, const char* help,
               const std::function<void(const std::string&)>& store) {
  const auto store_or_refuse = [name, store](const std::string& text) {
    try {
      store(text);
    } catch (const Error& error) {
      throw UsageError({name, ": ", error.message()});
    }
  };
  app.add_option_function<std::string>(name, store_or_refuse, help)->type_name(placeholder);
}

void add_reals(CLI::App& app, const char* name, std::vector<float>& target, double min, double max,
               const char* help) {
  add_value(app, name, "X,...", help,
            [&target, min, max](const std::string& text) { target = parse_reals(text, min, max); });
}

void add_shape(CLI::App& app, const char* name, std::optional<Shape>& target, const char* help) {
  add_value(app, name, "CxHxW", help, [&target](const std::string& value) {
    const std::vector<std::string> parts = split_at(value, "x,");
    if (parts.size() != 3) fail("needs three sizes, such as 1x28x28, got \"{}\"", value);
    int64_t room = detail::max_sample_size;
    const auto size = [&](int i) {
      const int64_t given = parse_integer(parts[i], 1, room);
      room /= given;
      return static_cast<int>(given);
    };
    target = Shape{size(0), size(1), size(2)};
  });
}

}  // namespace tiny::command
