// Test vectors: every layer's numbers for one sample, to test a kernel or a circuit against.
#pragma once

#include <string>

#include "../graph/frozen.h"

namespace tiny {

// Runs the model on one sample, which is in the user's units. Writes each layer's codes, weights
// and accumulators into `folder`, as .npy and .hex files. The file vectors.json there lists them.
// It throws if a file is in the way that tiny did not write.
void export_vectors(const FrozenModel& model, const std::string& folder, const Tensor& sample);

}  // namespace tiny
