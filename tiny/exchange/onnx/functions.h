#pragma once

#include "messages.h"

namespace tiny::detail::exchange {

// Replaces each call of one of the model's local functions with the nodes of that function.
void inline_functions(const std::vector<proto::FunctionProto>& functions, proto::GraphProto& graph);

}  // namespace tiny::detail::exchange
