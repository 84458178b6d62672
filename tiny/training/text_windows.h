// A text as training samples. A sample is a window of token numbers. Its targets are the same
// window moved one token further, so the target of each step is the token that follows it.
#pragma once

#include "dataset.h"

namespace tiny::detail {

// A step with this target does not count in the loss.
inline constexpr float no_token = -1;

// Cuts the tokens into windows of `context` steps, which do not overlap. The last window is filled
// up with tokens from the start, and those steps have the target no_token.
Dataset text_windows(std::span<const int> tokens, int context);

// Returns the same text cut at other places: each window begins `steps` tokens later.
Dataset shifted_windows(const Dataset& windows, int steps);

// A model can learn a long passage by heart, so its score on that passage says nothing of new text.
// This returns the held-out windows, with the target no_token in every passage of `long_passage`
// tokens that the training text has too. Windows with no other target are left out.
inline constexpr int long_passage = 64;
Dataset without_repeats(const Dataset& held_out, const Dataset& train);

// The number of targets that count in the loss.
int64_t count_tokens(const Tensor& targets);

// Throws unless all inputs and targets are numbers of the model's tokens. The error message begins
// with `name`.
void check_windows(const Dataset& windows, int tokens, const std::string& name);

}  // namespace tiny::detail
