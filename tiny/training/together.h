// What the members of a Team do together, apart from the sums of a training step. Every member must
// make each call.
#pragma once

#include <optional>

#include "../files/model_file.h"
#include "trainee.h"

namespace tiny::detail {

bool holds_for_any(Team& team, bool condition);

// The first member reads the file, if it exists, and sends it to the others.
std::optional<ModelFile> read_for_all(Team& team, const std::string& path);

// Checks that all members are about to make the same run. If not, it throws on every member, and
// names the difference.
void check_same_run(const Trainee& trainee, const Data& data, const TrainOptions& options);

}  // namespace tiny::detail
