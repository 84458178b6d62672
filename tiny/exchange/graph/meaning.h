// Decides what an imported model's inputs and outputs mean. The user's options have priority, then
// the file's metadata, and then what can be seen from the layers. Each decision adds a note.
#pragma once

#include "graph.h"

namespace tiny::detail::exchange {

// input_meaning.cpp: whether the inputs can be pixels, and which values black and white have.
void decide_inputs(const Graph& graph, const ImportOptions& options, Imported& imported);

// output_meaning.cpp: the task, and the names of the classes.
void decide_outputs(const Graph& graph, const ImportOptions& options, Imported& imported);

// Gives any model the task and the class names that the user has stated. Either may be empty. A
// classifier with a single output gets a sigmoid, which turns that output into the probability of
// the second class.
void state_outputs(ModelDescription& model, std::optional<Task> task,
                   const std::vector<std::string>& classes);

}  // namespace tiny::detail::exchange
