#pragma once

#include "../../layers/describe/catalog.h"

namespace tiny::detail {

struct BlockOptions {
  int channels;
  int hidden;  // the channels between the two linear layers of the second half
  AttentionOptions attention;
};

// A 1x1 convolution is a linear layer that works on each step by itself.
Conv2d linear_on_steps(int outputs);

// Adds one block of a transformer, which reads the last of `layers`. That layer must have a name.
// The block's own last layer is called `block`.
void add_transformer_block(const std::string& block, const BlockOptions& options,
                           std::vector<LayerDescription>& layers);

}  // namespace tiny::detail
