// Options whose values tiny converts itself. CLI11's own conversions would take 010 for 8, let
// "nan" through a range, and round a real number twice.
//
// Each `target` keeps its value unless the option is given, and may be a std::optional.
#pragma once

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "../../../kernels/base/tensor.h"
#include "../../model/text.h"
#include "app.h"

namespace tiny::command {

using detail::split_at;

int64_t parse_integer(std::string_view text, int64_t min, int64_t max);
double parse_real(const std::string& text, double min, double max);
std::vector<float> parse_reals(std::string_view text, double min, double max);  // X,X,...

// `placeholder` stands for the value in the help. `store` throws an Error if the value is wrong.
void add_value(CLI::App& app, const char* name, const std::string& placeholder, const char* help,
               const std::function<void(const std::string&)>& store);

void add_reals(CLI::App& app, const char* name, std::vector<float>& target, double min, double max,
               const char* help);
void add_shape(CLI::App& app, const char* name, std::optional<Shape>& target, const char* help);

void add_integer(CLI::App& app, const char* name, auto& target, int64_t min, int64_t max,
                 const char* help) {
  add_value(app, name, "N", help, [&target, min, max](const std::string& text) {
    target = parse_integer(text, min, max);
  });
}

void add_real(CLI::App& app, const char* name, auto& target, double min, double max,
              const char* help) {
  add_value(app, name, "X", help,
            [&target, min, max](const std::string& text) { target = parse_real(text, min, max); });
}

// `words` are in the order of the enum, and must outlive the parsing.
template <class Enum>
void add_choice(CLI::App& app, const char* name, auto& target,
                std::span<const std::string_view> words, const char* help) {
  add_value(app, name, detail::joined(words, "|"), help, [&target, words](const std::string& text) {
    target = static_cast<Enum>(detail::index_of("value", text, words));
  });
}

}  // namespace tiny::command
