// An optimizer as a part of a model file's training state.
#pragma once

#include "../files/model_file.h"
#include "optimizer.h"

namespace tiny::detail {

Options optimizer_settings(const Optimizer& optimizer);

// What it remembers between steps. Its arrays have names such as "first/conv1.weight".
void write_optimizer_state(const Optimizer& optimizer, TrainingState& state);
void read_optimizer_state(const TrainingState& state, Optimizer& optimizer);

// The arrays of several owners in one table, each under its owner's prefix.
void add_arrays(Arrays& all, const std::string& prefix, const Arrays& some);
Arrays arrays_under(const Arrays& all, std::string_view prefix);

}  // namespace tiny::detail
