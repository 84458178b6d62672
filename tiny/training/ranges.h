// Ranges that cover the data, and the samples to take them from.
#pragma once

#include "../graph/network.h"
#include "dataset.h"

namespace tiny::detail {

// Draws at most `count` samples, the same ones each time. With `extremes`, they include the samples
// in which an input or a target has its minimum or maximum. A random draw would miss these.
Dataset draw_samples(const Dataset& data, int count, bool extremes);

// Replaces the network's ranges with those that its layers reach on these samples. It runs in the
// network's own arithmetic, so in int8 the result is the same on every processor.
void cover_samples(Network& network, const Dataset& samples);

// Narrows the range of a classifier's logits if a few of them are very large. Otherwise the codes
// would be so coarse that the other logits often get the same code.
void fit_logit_range(Network& network, const Dataset& samples);

// Returns a copy in which Mode::train computes the same numbers as Mode::evaluate. Its batch norms
// are held fixed, dropout does nothing, and custom layers are called with Mode::evaluate.
Network as_in_evaluation(const Network& network);

// A batch size of up to 64, for which the values of one pass take at most some tens of megabytes,
// or twice as much as the weights if that is more.
int samples_at_once(std::span<const LayerSummary> layers);

}  // namespace tiny::detail
