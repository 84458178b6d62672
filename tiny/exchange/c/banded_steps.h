// Writes a layer that runs in bands, as a C function of the turn.
#pragma once

#include "bands.h"
#include "program.h"

namespace tiny::detail::c {

// Each band is an ordinary call of the layer's routine, for a smaller input and output. `site` is
// the whole layer's, and has the start of each buffer. Returns the call of the function.
std::string add_banded_layer(Program& program, const FrozenGraph& graph, const Bands& bands,
                             const Schedule& schedule, int link, const Site& site);

}  // namespace tiny::detail::c
