// A text as the sample of a recording.
#pragma once

#include <span>

#include "../graph/frozen.h"
#include "../graph/network.h"

namespace tiny::detail {

// The token numbers as a sample of 1x1xN.
Tensor token_sample(std::span<const int> tokens);
Tensor prompt_sample(const ModelInfo& model, std::string_view prompt);

// For a text model, these return a copy whose context is as long as the sample. No layer of a text
// model reads a later step, so the copy computes the same numbers. Any other model stays as it is.
Network cut_to_sample(const Network& network, const Tensor& sample);
FrozenModel cut_to_sample(const FrozenModel& model, const Tensor& sample);

// A token's text in quotes. Line breaks and other invisible characters are escaped.
std::string quoted_token(std::string_view text);

}  // namespace tiny::detail
