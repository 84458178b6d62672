// The working of the layers that a transformer adds: attention, the norms and the embedding.
#pragma once

#include "working.h"

namespace tiny::detail {

// The integer that such a layer computes for an output, and the rescale that turns it into a code.
struct FinalSum {
  Formula value;
  Rescale rescale;
};

// Whether the stage is one of these layers, and ran on codes.
bool is_transformer_stage(const Stage& stage);

// Adds the tables of the stage's forward pass, and its steps up to the final sum.
FinalSum add_transformer_steps(const Run& run, const Stage& stage, Working& working);

}  // namespace tiny::detail
