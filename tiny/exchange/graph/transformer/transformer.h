// Imports a graph that has attention, a norm over the channels, or token numbers as its input.
// traced.h explains the method.
#pragma once

#include <set>

#include "../input.h"

namespace tiny::detail::exchange {

// patterns.cpp: replaces an attention or an RMS norm that is spelled out in plain operators with
// one node. `varying` has the values that depend on the model's input.
void join_spelled_out(Graph& graph, const std::set<std::string>& varying);

// transformer.cpp

bool reads_tokens(const Graph& graph);
bool is_transformer(const Graph& graph);
// Whether this operator may read a layer's output in a transformer.
bool can_trace(std::string_view op);

GraphLayers trace_graph(Graph& graph, const ImportOptions& options);

// text_meaning.cpp: for a model that reads tokens. If it predicts the next token, it becomes a text
// model. Returns whether it did.
bool decide_text(const ImportOptions& options, Imported& imported);

}  // namespace tiny::detail::exchange
