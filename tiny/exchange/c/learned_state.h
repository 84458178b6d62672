// What an exported model has learned, as the bytes that its firmware saves
// (routines/learn/state.c).
#pragma once

#include "../../graph/frozen_graph.h"

namespace tiny::detail::c {

// `links` are the layers that learn, in the model's order.
std::string head_of_state(const FrozenGraph& graph, const std::vector<int>& links);
std::string state_of(const FrozenGraph& graph, const std::vector<int>& links);

// Throws unless the state is complete and belongs to this model.
FrozenModel with_state(const FrozenModel& model, std::string_view state);

}  // namespace tiny::detail::c
