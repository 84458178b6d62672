// The options and the arrays of narrow weights, which the linear layers and the embedding share.
#pragma once

#include <optional>

#include "../../kernels/linear/weights.h"
#include "../describe/option_reader.h"
#include "../describe/precision.h"

namespace tiny::detail {

// Returns the option "group_size", if it is given.
std::optional<int> read_group_size(OptionReader& options);

// A layer's options "weight_bits" and "group_size". They take the place of the network's.
struct OwnWidth {
  explicit OwnWidth(OptionReader& options);
  WeightRule rule(const Precision& precision) const;

  std::optional<int> bits, group_size;
};

// A frozen layer whose weights are in groups has the option "group_size". Its array NAME then holds
// the narrow codes, and NAME_factor holds one factor for each group. A model file packs both.

// Stores int8 codes as the array `name`, in groups if they have any.
void store_signed_codes(const QuantizedWeights& weights, const std::string& name,
                        LayerDescription& frozen);

// `weights.codes` has been read from the array `name`. If the layer has groups, this multiplies the
// codes by their factors.
void read_groups(const Arrays& arrays, const std::string& name, int group_size,
                 QuantizedWeights& weights);

// Stores a frozen linear layer's weights as ordinary codes, with no groups. `codes` are the codes
// that the layer's op has.
void store_without_groups(const QuantizedTensor& codes, LayerDescription& frozen);

}  // namespace tiny::detail
