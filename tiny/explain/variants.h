// One network in each of the three arithmetics, and the outputs of its layers.
#pragma once

#include "../../layers/core/activations.h"
#include "../graph/network.h"

namespace tiny::detail {

// A copy in `arithmetic`. A layer that its user has pinned to float stays in float.
Network variant_of(const ModelDescription& description, Arithmetic arithmetic);

// The codes of a batch. A batch of real values is quantized on its grid.
QuantizedTensor codes_of(const Activations& batch);

// Runs one layer of the float network on the input that this layer had in the int8 network.
Tensor local_output(const Graph& in_float, const Graph& int8, int index);

}  // namespace tiny::detail
