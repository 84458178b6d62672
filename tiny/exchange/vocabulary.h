// A graph has only the numbers of a text model's tokens. Their texts come from the user.
#pragma once

#include "graph/graph.h"

namespace tiny::detail::exchange {

// Takes the vocabulary from the option `vocabulary` or `classes`. Without them, the model keeps the
// vocabulary that was in its metadata, if it has one.
void give_vocabulary(const ImportOptions& options, Imported& imported);

}  // namespace tiny::detail::exchange
