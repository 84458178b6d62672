// What the members of a Team do together, apart from a step's sums. All must make each call.
#pragma once

#include <optional>

#include "../files/model_file.h"
#include "trainee.h"

namespace tiny::detail {

bool holds_for_any(Team& team, bool condition);

// The file that the first member has at its path, if any. The others need no copy of it.
std::optional<ModelFile> read_for_all(Team& team, const std::string& path);

// Throws on all members, and names the difference, unless all are about to make the same run.
void check_same_run(const Trainee& trainee, const Data& data, const TrainOptions& options);

}  // namespace tiny::detail
