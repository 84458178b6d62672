#pragma once

#include <span>
#include <string>
#include <string_view>

#include "error.h"
#include "format.h"

namespace tiny::detail {

// The options are wrong, and not the files or the data. The command then exits with status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

[[noreturn]] void throw_error(fmt::string_view message, fmt::format_args values);

template <class... Values>
[[noreturn]] void fail(fmt::format_string<Values...> message, Values&&... values) {
#if FMT_VERSION < 110000
  throw_error(message, fmt::make_format_args(values...));
#else
  throw_error(message.get(), fmt::make_format_args(values...));
#endif
}

// For a message that mentions an option: fail({"name the label with ", Option{"label_columns"}}).
[[noreturn]] void fail(std::initializer_list<Message> parts);

// Throws: unknown option "filtres"; did you mean "filters"? (known: bias, filters, kernel)
[[noreturn]] void fail_unknown(std::string_view what, std::string_view name,
                               std::span<const std::string_view> known);

// Of the `known` names, the one that is spelled most like `name`. There must be at least one.
std::string_view nearest_name(std::string_view name, std::span<const std::string_view> known);

// The place of `name` among `known`, or fail_unknown.
int index_of(std::string_view what, std::string_view name, std::span<const std::string_view> known);

}  // namespace tiny::detail
