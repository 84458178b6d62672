// Converts files of older format versions to the newest version while they are read. So no other
// code has to know about versions.
#pragma once

#include "model_file.h"

namespace tiny::detail {

// A recipe in an ONNX file has no version number. So old recipes are recognized by their options.
RecipeRecord upgraded(RecipeRecord record);

void upgrade(ModelFile& file, int64_t version);

}  // namespace tiny::detail
