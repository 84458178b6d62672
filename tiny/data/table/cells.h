// What the text of one cell can be.
#pragma once

#include <optional>
#include <string_view>

namespace tiny::detail::data {

// A finite number, with a point or a comma for its decimal mark.
std::optional<float> to_number(std::string_view text);

bool marks_missing(std::string_view text);  // nothing, NA, ?, null...
// Words such as "none" and "-" mark a missing value among numbers, but can be a category's name.
bool marks_missing_number(std::string_view text);

bool is_time(std::string_view text);  // a date, a time of day, or both

// Such as "2,812.0", "$5" or "(5)". To leave those out as text would lose data.
bool is_unreadable_number(std::string_view text);

}  // namespace tiny::detail::data
