#include "option_reader.h"

#include <algorithm>
#include <cmath>

#include "../../kernels/base/fail.h"
#include "../../kernels/base/limits.h"

namespace tiny {
namespace {

using detail::fail;
using detail::max_side;

std::string shown(const std::vector<int>& list) {
  std::string text;
  for (size_t i = 0; i < std::min<size_t>(list.size(), 8); ++i) {
    text += (i > 0 ? ", " : "") + std::to_string(list[i]);
  }
  return "[" + text + (list.size() > 8 ? "...]" : "]");
}

[[noreturn]] void refuse(std::string_view name, std::string_view expected, const OptionValue& got) {
  const auto show = []<class T>(const T& value) -> std::string {
    if constexpr (std::is_same_v<T, IntegerLists>) {
      return "a list of lists";
    } else if constexpr (std::is_same_v<T, std::vector<int>>) {
      return shown(value);
    } else if constexpr (std::is_same_v<T, std::string>) {
      return '"' + value.substr(0, 80) + '"';
    } else {
      return fmt::format("{}", value);
    }
  };
  fail("\"{}\" must be {}, got {}", name, expected, std::visit(show, got));
}

// The same value as another type, where nothing is lost: 3 and 3.0, or two kinds of empty list.
template <class Value>
OptionValue coerced(const OptionValue& given) {
  const auto* whole = std::get_if<int64_t>(&given);
  const auto* real = std::get_if<double>(&given);
  const auto* list = std::get_if<std::vector<int>>(&given);
  if (std::is_same_v<Value, double> && whole) return static_cast<double>(*whole);
  if (std::is_same_v<Value, int64_t> && real && std::abs(*real) < 1e15 &&
      *real == std::floor(*real)) {
    return static_cast<int64_t>(*real);
  }
  if (std::is_same_v<Value, IntegerLists> && list && list->empty()) return IntegerLists{};
  return given;
}

// A number or a list of numbers, as a list. Empty if it is neither, or if one is out of bounds.
std::vector<int> sizes_in(const OptionValue& given, int min) {
  const OptionValue value = coerced<int64_t>(given);
  std::vector<int> sizes;
  if (const auto* one = std::get_if<int64_t>(&value)) {
    sizes = {static_cast<int>(std::clamp<int64_t>(*one, -1, max_side + 1))};
  }
  if (const auto* list = std::get_if<std::vector<int>>(&value)) sizes = *list;
  const auto is_wrong = [&](int size) { return size < min || size > max_side; };
  if (std::any_of(sizes.begin(), sizes.end(), is_wrong)) sizes.clear();
  return sizes;
}

}  // namespace

const OptionValue* OptionReader::find(std::string_view name, bool required) {
  if (std::find(known_.begin(), known_.end(), name) == known_.end()) known_.emplace_back(name);
  const auto found = given_.find(name);
  if (found != given_.end()) return &found->second;
  // finish() reports this, because only then is it known whether the option was misspelt.
  if (required && missing_.empty()) missing_ = name;
  return nullptr;
}

template <class Value>
Value OptionReader::read(std::string_view name, Value otherwise, std::string_view expected) {
  const OptionValue* given = find(name);
  const OptionValue value = given ? coerced<Value>(*given) : OptionValue(std::move(otherwise));
  if (!std::holds_alternative<Value>(value)) refuse(name, expected, value);
  return std::get<Value>(read_[std::string(name)] = value);
}

bool OptionReader::has(std::string_view name) { return find(name) != nullptr; }

bool OptionReader::flag(std::string_view name, bool otherwise) {
  return read(name, otherwise, "true or false");
}

int64_t OptionReader::integer(std::string_view name, int64_t otherwise, int64_t min, int64_t max) {
  const int64_t value = read(name, otherwise, "a whole number");
  if (value < min || value > max) refuse(name, fmt::format("from {} to {}", min, max), value);
  return value;
}

int OptionReader::count(std::string_view name) {
  find(name, true);
  return static_cast<int>(integer(name, 1, 1, max_side));
}

double OptionReader::real(std::string_view name, double otherwise, double min, double max) {
  const double value = read(name, otherwise, "a number");
  if (!(value >= min && value <= max)) refuse(name, fmt::format("from {} to {}", min, max), value);
  return value;
}

std::string OptionReader::text(std::string_view name, std::string_view otherwise) {
  return read(name, std::string(otherwise), "text");
}

int OptionReader::choice(std::string_view name, std::span<const std::string_view> words,
                         int otherwise) {
  return detail::index_of(name, text(name, words[otherwise]), words);
}

Size OptionReader::size(std::string_view name) {
  find(name, true);
  return size(name, 1);
}

Size OptionReader::size(std::string_view name, Size otherwise, int min) {
  Size size = otherwise;
  if (const OptionValue* given = find(name)) {
    const auto sizes = sizes_in(*given, min);
    if (sizes.empty() || sizes.size() > 2) {
      refuse(name, fmt::format("a number or [height, width], from {} to {}", min, max_side),
             *given);
    }
    size = {sizes.front(), sizes.back()};
  }
  read_[std::string(name)] = detail::as_option(size);
  return size;
}

Padding OptionReader::padding(std::string_view name) {
  Padding padding;
  const OptionValue* given = find(name);
  if (given && *given == OptionValue("same")) {
    padding = Padding::same();
  } else if (given && *given != OptionValue("valid")) {
    const auto sizes = sizes_in(*given, 0);
    if (sizes.size() == 4) {
      padding = {sizes[0], sizes[1], sizes[2], sizes[3]};
    } else if (sizes.size() == 1 || sizes.size() == 2) {
      padding = {sizes.front(), sizes.back()};
    } else {
      refuse(
          name,
          "\"same\", \"valid\", a number from 0 up, [height, width] or [top, left, bottom, right]",
          *given);
    }
  }
  read_[std::string(name)] = detail::as_option(padding);
  return padding;
}

std::vector<int> OptionReader::list(std::string_view name) {
  find(name, true);
  return read(name, std::vector<int>(), "a list of whole numbers");
}

IntegerLists OptionReader::lists(std::string_view name) {
  if (!has(name)) return {};
  return read(name, IntegerLists(), "a list of lists of whole numbers");
}

Options OptionReader::finish() {
  const std::vector<std::string_view> known(known_.begin(), known_.end());
  for (const auto& entry : given_) detail::index_of("option", entry.first, known);
  if (!missing_.empty()) fail("the option \"{}\" must be given", missing_);
  return read_;
}

OptionValue detail::as_option(Size size) { return std::vector{size.height, size.width}; }

OptionValue detail::as_option(const Padding& padding) {
  if (padding.is_same) return "same";
  return std::vector{padding.top, padding.left, padding.bottom, padding.right};
}

}  // namespace tiny
