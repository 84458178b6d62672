// A network that ends in global pooling can take another height and width than its graph states.
#pragma once

#include "draft.h"

namespace tiny::detail::exchange {

// Whether the layer is a pool whose one window covers its whole input.
bool pools_globally(const DraftLayer& layer, const std::vector<DraftLayer>& layers);

// Throws unless the layers work with any height and width, and give the same output shape for all.
void check_size_is_free(const std::vector<DraftLayer>& layers);

}  // namespace tiny::detail::exchange
