#pragma once

#include "formats.h"

namespace tiny::detail::data {

// Decides what the arrays mean: a sample's shape, whether its values are pixels, and whether the
// answers are labels or targets. Named classes are numbered as in `data.classes`, which is filled
// in if it is empty. Notes go to `data.notes`.
Dataset interpret(Samples samples, const LoadOptions& options, Data& data);

}  // namespace tiny::detail::data
