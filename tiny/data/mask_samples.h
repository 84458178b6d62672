// Pictures with a class for each pixel, from folders or from arrays. docs/masks.md is the manual.
#pragma once

#include "formats/mask_layout.h"

namespace tiny::detail::data {

// Reads each picture and the mask of the same name, and brings both to one size.
Samples read_mask_folders(const fs::path& pictures, const fs::path& masks,
                          const LoadOptions& options);

// mask_classes.cpp: turns the values of the masks into class numbers, for samples of this shape. It
// follows `data.classes`, and fills that list in from the training split.
Tensor number_mask_classes(Samples& samples, Shape shape, const LoadOptions& options, Data& data);

// Whether the model knows all of these values, as classes or as values to ignore.
bool knows_mask_values(const LoadOptions& options, const std::vector<int>& values);

}  // namespace tiny::detail::data
