// Finding a trained model's columns in another table.
#pragma once

#include "roles.h"

namespace tiny::detail::data {

// Completes `roles`, which has what the user named: by the columns' names if both the table and the
// model have them, and otherwise by their places. False if the model knows neither.
bool match_to_model(Table& table, const LoadOptions& options, Roles& roles);

// Whatever their order and their case. A name that comes twice is matched in its order.
std::vector<size_t> find_by_name(const Table& table, const Cells& wanted,
                                 std::span<const size_t> spoken_for);

}  // namespace tiny::detail::data
