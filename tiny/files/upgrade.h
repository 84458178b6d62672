// What older format versions meant, in the terms of the newest. A file is converted as it is read,
// so no other code has to know about versions.
#pragma once

#include "model_file.h"

namespace tiny::detail {

// A recipe also travels without a version, in an ONNX file, so this goes by the options' names.
RecipeRecord upgraded(RecipeRecord record);

void upgrade(ModelFile& file, int64_t version);

}  // namespace tiny::detail
